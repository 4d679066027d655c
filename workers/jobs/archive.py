"""The job that moves old commits from Redis to the archive."""

import threading
import time
from functools import partial

import structlog
from rq import Queue

from events.archive.run import Moved
from events.log import Log
from service.clock.sources import Clock
from service.commands.compatibility import Compatibility
from service.projections.projector import Projector
from service.settings.jobs import QueueSettings
from service.settings.store import ArchiveSettings
from service.storage.archiving import archive
from workers.jobs.context import job_context, job_lease, run_under_lease
from workers.jobs.queues import enqueue_once

TASK, ID = "archive", "due"
SLICE_S = 30.0  # a large backlog takes several jobs, so that none comes near the timeout
TIMEOUT_S = 3600


def archive_old_commits() -> None:
    house, stop = job_context.get()
    age_ms, compatibility = house.config.archive.archive_age_ms, house.handler.compatibility
    work = partial(_archive_a_slice, house.projector, house.clock, compatibility, age_ms, stop)
    run_under_lease(TASK, ID, work)


def enqueue_if_due(
    queue: Queue, log: Log, clock: Clock, archiving: ArchiveSettings, settings: QueueSettings
) -> None:
    every_ms = archiving.archive_every_ms
    if not every_ms or not log.catalogue.has_object_store:
        return
    last = log.catalogue.last_job_time()
    # Without `abs`, one worker with a fast clock would put off every later job.
    is_due = last is None or abs(clock() - last) >= every_ms
    if is_due and not job_lease(log.store, settings, TASK, ID).is_taken():
        enqueue_once(queue, archive_old_commits, timeout_s=TIMEOUT_S)


def _archive_a_slice(
    projector: Projector,
    clock: Clock,
    compatibility: Compatibility,
    age_ms: int,
    stop: threading.Event,
) -> None:
    """Archives for up to `SLICE_S`. If work is left, the job is still due and runs again."""
    moved, deadline = Moved(), time.monotonic() + SLICE_S
    for _ in archive(projector, clock, age_ms, moved, compatibility):
        if stop.is_set() or time.monotonic() > deadline:
            break
    else:
        projector.log.catalogue.set_last_job_time(clock())
    if moved != Moved():
        log = structlog.get_logger(worker="jobs")
        log.info("Archived", commits=moved.commits, rows=moved.rows, files=moved.files)
