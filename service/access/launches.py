"""A launch opens a session and seats its player, in one append.

The table is chosen outside that append, so play at the tables that were passed over is no conflict.
"""

from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from casino.games import GAMES
from casino.player import protection
from casino.player.state import Player, Session
from casino.player.wallet import MAX_TABLES
from casino.refusals import INVALID_VALUE, Refusal
from casino.table import copies
from casino.table.commands import CashOut
from casino.table.reasons import TABLE_CLOSED, TABLE_EXISTS, TABLE_FULL, TABLE_NOT_FOUND
from casino.table.state import BETTING
from service.access.sessions import add_session
from service.commands import originals, tables
from service.commands.aggregate_types import PLAYERS, TABLES, AnyTable
from service.commands.handler import CommandHandler
from service.commands.players import player_time
from service.commands.request import Outcome, Request
from service.commands.unit_of_work import UnitOfWork

TABLES_AT_ONCE = 20  # looked through for a free seat in one call
RENEW_WITHIN_MS = 60_000  # a launch renews a seat that has less idle time left than this


class Launch(Struct, frozen=True):
    """The command to launch a game. `table` is the original, and `session` is the one to open."""

    player: str
    name: str | None
    table: str
    private: bool
    session_id: str
    session: Session


def launch(handler: CommandHandler, request: Request, command: Launch) -> str:
    """Opens the session and seats the player. Returns the id of the table where they sit."""
    original = _original(handler, command)
    for id in _candidates(handler, command):
        decide = partial(seat_player, command=command, original=original, id=id)
        try:
            done = handler.run(request, "launch", TABLES.stream(id), decide)
        except Refusal as refusal:
            if refusal.reason is not TABLE_FULL:
                raise
        else:
            return done.outcome.stream.partition("/")[2]
    raise Refusal(TABLE_FULL, f"The table and its {copies.MAX_SHARED} copies are full.")


def _original(handler: CommandHandler, command: Launch) -> AnyTable:
    """Returns the table that the launch names, or refuses one that cannot be launched."""
    table = handler.current(TABLES, command.table).state
    if table is None:
        raise Refusal(TABLE_NOT_FOUND)
    if table.copy_of:
        detail = f"This table is a copy. Launch its original, {table.copy_of}."
        raise Refusal(INVALID_VALUE, detail, pointer="/table")
    if command.private and _needs_opponents(table):
        detail = f"{GAMES[table.game].title} cannot be played alone."
        raise Refusal(INVALID_VALUE, detail, pointer="/private")
    if table.next_terms.status == "closed":
        raise Refusal(TABLE_CLOSED)
    return table


def _candidates(handler: CommandHandler, command: Launch) -> Iterator[str]:
    """Yields the tables to try: where the player sits, then those with room or yet to be made."""
    if command.private:
        yield copies.private_id(command.table, command.player)
        return
    player = handler.current(PLAYERS, command.player).state
    yield from _shared_seats(player, command.table)
    ids = list(copies.shared_tables(command.table))
    for start in range(0, len(ids), TABLES_AT_ONCE):
        some = ids[start : start + TABLES_AT_ONCE]
        for id, table in zip(some, handler.current_many(TABLES, some), strict=True):
            if table.state is None or _has_room(table.state, command.player):
                yield id


def seat_player(work: UnitOfWork, command: Launch, original: AnyTable, id: str) -> Outcome:
    """Open the session, and seat the player at `id` unless they have such a seat already."""
    player = work.state(PLAYERS, command.player) or Player(command.player)
    protection.require_not_excluded(player, player_time(work, player.id))
    if command.private:
        table = _table_for_play(work, original, id, owner=player.id)
    else:
        table = _shared_table(work, original, id, player)
    if table.seat_of(player.id) is None:
        _leave_a_table_if_at_limit(work, player)
    elif _seat_expires_soon(table, player.id, work.now):
        # They sit down again below, which restarts their idle time.
        tables.decide_and_emit(work, table.id, CashOut(player.id, "operator"))
    add_session(work, player.id, command.session_id, command.session, command.name)
    tables.seat_player(work, table.id, player.id)
    return work.outcome(TABLES, table.id)


def _shared_table(work: UnitOfWork, original: AnyTable, id: str, player: Player) -> AnyTable:
    """Returns the shared table where the player sits, or else `id` if it has room."""
    for held in _shared_seats(player, original.id):
        table = _table_for_play(work, original, held)
        if (seat := table.seat_of(player.id)) and not seat.leaving:
            return table
    table = _table_for_play(work, original, id)
    if not _has_room(table, player.id):
        raise Refusal(TABLE_FULL)
    return table


def _shared_seats(player: Player | None, original: str) -> list[str]:
    """Those of the original and its shared copies where the player sits."""
    seated_at = player.tables if player else ()
    return [id for id in seated_at if id in copies.shared_tables(original)]


def _has_room(table: AnyTable, player: str) -> bool:
    """Whether the player can take a free seat, and need not wait for a match to end."""
    in_match = _needs_opponents(table) and table.round and table.round.phase != BETTING
    seats = min(table.settings.seats, table.next_terms.settings.seats)
    return not in_match and len(table.seats) < seats and table.seat_of(player) is None


def _seat_expires_soon(table: AnyTable, player: str, now: int) -> bool:
    """Whether the player's seat has no chips, and would be freed before they had time to bet."""
    seat, idle_ms = table.seat_of(player), table.settings.idle_ms
    if seat is None or table.chips_of(player):
        return False
    left_ms: int = seat.idle_since + idle_ms - now
    return left_ms < min(RENEW_WITHIN_MS, idle_ms // 2)


def _needs_opponents(table: AnyTable) -> bool:
    return GAMES[table.game].min_players > 1


def _table_for_play(
    work: UnitOfWork, original: AnyTable, id: str, owner: str | None = None
) -> AnyTable:
    """Returns the original or a copy, made if need be and up to date. Refuses a closed one."""
    if id != original.id:
        if work.state(TABLES, id) is None:
            _add_copy(work, original, id, owner)
        if tables.existing_table(work, id).copy_of != original.id:
            raise Refusal(TABLE_EXISTS, f"Another table has this copy's id, {id}.")
    tables.apply_overdue(work, id)
    table = tables.existing_table(work, id)
    if table.next_terms.status == "closed":
        raise Refusal(TABLE_CLOSED)
    return table


def _add_copy(work: UnitOfWork, original: AnyTable, id: str, owner: str | None) -> None:
    """Create a copy. `original` may be stale, so only what never changes is taken from it."""
    terms = originals.published(work).by_table.get(original.id)
    terms = terms or originals.publish(work, tables.existing_table(work, original.id))
    tables.add_table(
        work,
        id,
        original.game,
        original.currency,
        copies.settings_for(terms.settings, owner),
        name=original.name or original.id,
        wallet=original.wallet,
        copy_of=original.id,
        owner=owner,
    )


def _leave_a_table_if_at_limit(work: UnitOfWork, player: Player) -> None:
    """Give up the longest idle seat that has no chips, since closing a page frees no seat."""
    if len(player.tables) < MAX_TABLES:
        return
    for id in player.tables:
        work.load(TABLES, id)  # so that one conflict refreshes them all
    unused = []
    for id in player.tables:
        tables.apply_overdue(work, id)
        table = tables.existing_table(work, id)
        seat = table.seat_of(player.id)
        if seat is None:
            return  # the seat had been idle for too long, so there is room now
        if not table.chips_of(player.id):
            unused.append((seat.idle_since, id))
    if unused:
        tables.decide_and_emit(work, min(unused)[1], CashOut(player.id, "operator"))
