"""Grows the transparency log, and keeps a thread for each witness, so that none delays another."""

import threading
import time
from contextlib import closing

from events.log import Log
from service.tlog.builder import NotReady
from service.tlog.log import TransparencyLog
from service.tlog.tree_store import INTERVAL_MS
from service.witnesses.cosigning import WitnessUpdater
from workers.loop import keep_going

WAIT_MS = 500
GRACE_S = 0.5  # a request that is still open after this is made again by the next worker
ARCHIVE_EVERY_S = 2.0


def grow_tree(tlog: TransparencyLog, log: Log) -> float:
    """Adds the next commits and signs, or waits for one. Returns the seconds to pause then."""
    # Counted from the last checkpoint, whoever signed it, so more workers sign no more often.
    if pause_ms := tlog.state.load().pause_ms:
        return pause_ms / 1000
    try:
        size = tlog.builder.step()
    except NotReady:
        return INTERVAL_MS / 1000
    if size is not None:
        log.wait(size, WAIT_MS)
    return 0


def archive_tiles(tlog: TransparencyLog, log: Log, stop: threading.Event) -> float:
    """Apart from the archive's job, which is too rare for a tree that catches up on years."""
    if log.catalogue.id():
        for _ in tlog.state.tiles.archive():
            if stop.is_set():
                break
    return ARCHIVE_EVERY_S


def ask_witnesses(updaters: list[WitnessUpdater], stop: threading.Event) -> None:
    def ask(updater: WitnessUpdater) -> None:
        with closing(updater.client):
            keep_going(f"witness {updater.witness.name}", updater.step, stop)

    threads = [threading.Thread(target=ask, args=[each], daemon=True) for each in updaters]
    for thread in threads:
        thread.start()
    stop.wait()
    deadline = time.monotonic() + GRACE_S
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
