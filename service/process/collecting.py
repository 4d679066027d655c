"""Python's cycle collector, set for a process that makes many short-lived objects."""

import atexit
import gc
import sys
import time
from typing import NoReturn

YOUNG_OBJECTS = 20_000  # the default, 700, is reached several times in one command
STEP_S = 0.2
STEPS = 50  # between looks at the heap's size
GROWTH = 1.5  # of the heap, between full collections


def collect_less() -> None:
    """Collect garbage less often. Call it before the main imports, which it speeds up too."""
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or the interpreter scans the whole heap as it ends


def freeze_heap() -> None:
    """Call it after start-up: what exists then is never scanned for garbage again."""
    gc.freeze()


def collect_in_steps() -> NoReturn:
    """Collect garbage in many short pauses, for a process that players wait for.

    Python starts a collection when the count of objects has grown. In a busy server it hardly
    grows, so the rare collection meets every table and stream at once, and takes 0.2 s.
    """
    gc.set_threshold(YOUNG_OBJECTS, 2**31 - 1)  # the older generations are collected only below
    heap = sys.getallocatedblocks()
    while True:
        for _ in range(STEPS):
            time.sleep(STEP_S)
            gc.collect(0)
        if sys.getallocatedblocks() >= GROWTH * heap:
            gc.collect()
            heap = sys.getallocatedblocks()
