"""Keeps the read models up with the log."""

import threading

from service.house import House
from service.projections.projector import STEP
from workers.loop import keep_going

GATHER_S = 0.05  # each save is an fsync, so commits are left to gather between saves
WAIT_MS = 500


def step(house: House) -> float:
    position, entries = house.projector.step(house.projector.generations.live())
    if len(entries) >= STEP:
        return 0
    if not entries:
        house.log.wait(position, WAIT_MS)
    return GATHER_S


def run(house: House, stop: threading.Event) -> None:
    keep_going("projector", lambda: step(house), stop)
