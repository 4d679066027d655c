"""Finds where in the log the staff's actions are."""

import math
from collections.abc import Mapping

from events.read_models.models import ReadModels
from events.read_models.pagination import Window
from service.projections.staff_actions import ALL, filtered


def staff_appends(
    models: ReadModels, window: Window, filters: Mapping[str, str]
) -> tuple[list[tuple[int, int]], int | None]:
    """Returns each action's first and last position, newest first, and the next page's cursor.

    A page is taken from the first filter's sorted set, and then thinned by the other filters.
    """
    sorted_sets = [filtered(name, value) for name, value in filters.items()] or [ALL]
    first_by_last = models.members(sorted_sets[0], window.cursor or math.inf, 0, window.limit + 1)
    members = list(first_by_last)
    next_cursor = first_by_last[members.pop()] if len(members) > window.limit else None
    for sorted_set in sorted_sets[1:]:
        scores = zip(members, models.scores(sorted_set, members), strict=True)
        members = [member for member, score in scores if score is not None]
    return [(first_by_last[last], int(last)) for last in members], next_cursor
