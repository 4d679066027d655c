"""The `jobs` worker's second process, so that a long report holds up nothing but other reports."""

import multiprocessing
import threading
from multiprocessing.process import BaseProcess

from service.process.collecting import freeze_heap
from service.process.heartbeat import ProcessStatus
from service.process.stopping import exit_with_parent
from service.settings import SetupError
from service.settings.config import Config
from service.startup import reopen_house
from workers.jobs.context import JobContext, job_context
from workers.jobs.queues import REPORTS, open_queue
from workers.jobs.worker import work

POLL_S = 0.05
WARM_SHUTDOWN_S = 10  # on a second signal, RQ abandons the running job


def start(config: Config, stop: threading.Event) -> BaseProcess:
    """Forks, which saves importing everything again. Call it before any thread is started.

    The child inherits the signal handlers, which set its own copy of `stop`.
    """
    process = multiprocessing.get_context("fork").Process(target=_main, args=(config, stop))
    process.start()
    return process


def supervise(process: BaseProcess, stop: threading.Event) -> None:
    """Returns when the process has ended, and ends it once `stop` is set."""
    while process.is_alive():
        if stop.wait(POLL_S):
            process.terminate()
            process.join(WARM_SHUTDOWN_S)
    if process.exitcode:
        raise SetupError(f"The reports process died with status {process.exitcode}.")


def _main(config: Config, stop: threading.Event) -> None:
    exit_with_parent()
    house = reopen_house(config)
    job_context.set(JobContext(house, stop))
    heartbeat = house.heartbeat(ProcessStatus)  # it names no worker, as its parent counts for both
    heartbeat.start()
    freeze_heap()
    try:
        work(open_queue(config, REPORTS), stop)
    finally:
        heartbeat.stop()
