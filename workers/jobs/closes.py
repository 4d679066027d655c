"""The jobs that make closes and recheck old history."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog
from rq import Queue

from events.progress import Progress
from service.closes import making, rechecking, schedule
from service.commands.compatibility import UpgradeUnfinished
from service.commands.handler import CommandHandler
from service.house import House
from service.reports.generation import Stopped
from service.settings.config import Config
from workers.jobs.context import job_context, job_lease, run_under_lease
from workers.jobs.queues import enqueue_once
from workers.jobs.reports import TIMEOUT_S

CLOSE, RECHECK, ID = "close", "recheck", "due"
SLICE_S = 30.0  # a long history takes several jobs, so that reports get their turns between them


def make_closes() -> None:
    house, stop = job_context.get()
    run_under_lease(CLOSE, ID, lambda: _close_a_slice(house, stop))


def recheck_history() -> None:
    house, stop = job_context.get()
    run_under_lease(RECHECK, ID, lambda: _recheck(house, stop))


def enqueue_if_due(queue: Queue, handler: CommandHandler, config: Config) -> None:
    """Enqueues the jobs that are due. During an upgrade none could record its result."""
    zone = config.reports.report_time_zone

    def enqueue(task: str, function: Callable[[], None]) -> None:
        if not job_lease(handler.store, config.queue, task, ID).is_taken():
            enqueue_once(queue, function, timeout_s=TIMEOUT_S)

    with suppress(UpgradeUnfinished):
        schedule.require_upgraded(handler)
        if schedule.is_close_due(handler, zone):
            enqueue(CLOSE, make_closes)
        if config.closes.recheck_commits and schedule.is_recheck_due(handler, zone):
            enqueue(RECHECK, recheck_history)


def _close_a_slice(house: House, stop: threading.Event) -> None:
    """Makes closes for up to `SLICE_S`. If any is left, the job is still due and runs again."""
    handler, zone = house.handler, house.config.reports.report_time_zone
    if not schedule.is_close_due(handler, zone):  # another worker has done it
        return
    log, deadline = structlog.get_logger(worker="jobs"), time.monotonic() + SLICE_S
    loss_detector = house.recovery.loss_detector
    with suppress(Stopped):
        for close in making.make_due_closes(
            handler, loss_detector, house.keyring, zone, _stopping_on(stop)
        ):
            say = log.info if close.ok else log.error
            say("Closed", position=close.position, findings=close.finding_count)
            if time.monotonic() > deadline:
                break


def _recheck(house: House, stop: threading.Event) -> None:
    handler, config = house.handler, house.config
    if not schedule.is_recheck_due(handler, config.reports.report_time_zone):
        return
    with suppress(Stopped):
        budget = config.closes.recheck_commits
        done = rechecking.recheck(
            handler, house.projector, house.keyring, budget, _stopping_on(stop)
        )
        if done.damage:
            closes = [damage.number for damage in done.damage]
            structlog.get_logger(worker="jobs").error("Old history is damaged", closes=closes)


def _stopping_on(stop: threading.Event) -> Progress:
    def progress(done: int, total: int) -> None:
        if stop.is_set():
            raise Stopped

    return progress
