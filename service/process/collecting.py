"""Python's cycle collector, set for a process that makes many short-lived objects."""

import gc

YOUNG_OBJECTS = 20_000  # the default, 700, is reached several times in one command


def collect_less() -> None:
    """Call it once loading is done: what exists by then is never looked at again."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
