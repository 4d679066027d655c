"""Python's cycle collector, set for a process that makes many short-lived objects."""

import atexit
import gc

YOUNG_OBJECTS = 20_000  # the default, 700, is reached several times in one command


def collect_less() -> None:
    """Collect garbage less often. Call it before the main imports, which it speeds up too."""
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or the interpreter scans the whole heap as it ends


def freeze_heap() -> None:
    """Call it after start-up: what exists then is never scanned for garbage again."""
    gc.freeze()
