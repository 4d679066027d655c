"""The `jobs` worker's first process: the maintenance queue, webhooks, the tree, periodic tasks."""

import threading
from functools import partial

from service.house import House
from service.witnesses.cosigning import witness_updaters
from workers import reports_process
from workers.consumers.tlog import archive_tiles, ask_witnesses, grow_tree
from workers.consumers.webhooks import deliver_webhooks
from workers.jobs.context import JobContext, job_context
from workers.jobs.queues import MAINTENANCE, open_queue
from workers.jobs.worker import work
from workers.loop import Loop, keep_going
from workers.scheduler import periodic_tasks


def start(house: House, stop: threading.Event) -> tuple[Loop, list[Loop]]:
    """Starts the reports process. Returns the loop for the main thread, and those for others."""
    config = house.config
    foreground = partial(work, open_queue(config, MAINTENANCE))
    background: list[Loop] = [
        partial(deliver_webhooks, house.handler, house.history, house.keyring, config.webhooks),
        partial(keep_going, "tlog", partial(grow_tree, house.tlog, house.log)),
        partial(ask_witnesses, witness_updaters(house.tlog)),
    ]
    if config.archive.archive_every_ms and house.log.catalogue.has_object_store:
        step = partial(archive_tiles, house.tlog, house.log, stop)
        background.append(partial(keep_going, "tlog_archive", step))
    for name, task in periodic_tasks(house).items():
        background.append(partial(keep_going, name, task))
    if not stop.is_set():
        child = reports_process.start(config, stop)
        background.append(partial(reports_process.supervise, child))
    job_context.set(JobContext(house, stop))
    return foreground, background
