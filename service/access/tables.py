"""Which tables a player's session reaches."""

from collections.abc import Callable

from casino.refusals import Refusal
from casino.table import copies
from casino.table.reasons import TABLE_NOT_FOUND
from service.access.credentials import Credentials
from service.access.roles import Caller
from service.queries.history import History


def table_filter(credentials: Credentials, caller: Caller) -> Callable[[str | None], bool]:
    """Returns a test for the caller's own records, by the table that each concerns, if any.

    For a launched session only those of its table's family pass, and for other callers all do.
    """
    original = credentials.launched_table(caller)
    if original is None:
        return lambda id: True
    return lambda id: id is not None and copies.is_in_family(id, original, caller.id)


def require_access(credentials: Credentials, history: History, caller: Caller, id: str) -> None:
    """Refuses a player another's private table, or one outside their launch, as not found."""
    if caller.player is None:
        return
    if not table_filter(credentials, caller)(id):
        raise Refusal(TABLE_NOT_FOUND)
    # A copy that is missing is refused here too, so that no response tells the two apart.
    if id.startswith(copies.PREFIX) and history.cached_table(id).owner not in (None, caller.player):
        raise Refusal(TABLE_NOT_FOUND)
