"""Long work says how much is done, and of how much."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
