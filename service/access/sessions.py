"""Players' sessions. Opening one is recorded, since it lets the operator act as the player."""

from msgspec import Struct
from msgspec.structs import replace

from casino.player import sessions
from casino.player.events import SessionEnded, SessionsRevoked
from casino.player.state import Player, Session
from service.access.keys import ACCESS, ALL, SessionsEnded, digest
from service.access.session_tokens import new_session_token
from service.commands.aggregate_types import PLAYERS
from service.commands.handler import CommandHandler
from service.commands.players import existing_player
from service.commands.request import Outcome, Request
from service.commands.unit_of_work import UnitOfWork
from service.signing.keyring import Keyring


class Opened(Struct, frozen=True):
    id: str
    token: str
    expires_at: int


def open_session(
    handler: CommandHandler,
    request: Request,
    player: str,
    name: str | None,
    lasts_ms: int,
    keyring: Keyring,
) -> Opened:
    id, token = new_session_token(keyring, player)
    opened = Opened(id, token, handler.clock() + lasts_ms)

    def decide(work: UnitOfWork) -> Outcome:
        add_session(work, player, id, Session(digest(opened.token), opened.expires_at), name)
        return work.outcome(PLAYERS, player)

    # The response holds a secret, so no idempotency record is kept.
    handler.run(Request(request.actor, request.id), "open_session", PLAYERS.stream(player), decide)
    return opened


def revoke_sessions(handler: CommandHandler, request: Request, player: str) -> None:
    def decide(work: UnitOfWork) -> Outcome:
        if existing_player(work, player).sessions:
            work.emit(PLAYERS, player, [SessionsRevoked(player)])
            work.emit(ACCESS, ALL, [SessionsEnded(player)])
        return work.outcome(PLAYERS, player)

    handler.run(request, "revoke_sessions", ACCESS.stream(ALL), decide)


def add_session(work: UnitOfWork, player: str, id: str, session: Session, name: str | None) -> None:
    state = work.state(PLAYERS, player) or Player(player)
    event = sessions.open_session(state, id, session, name, work.now)
    event = replace(event, table=session.table, wallet_session=session.wallet_session)
    work.emit(PLAYERS, player, [event])
    if event.displaced:
        work.emit(ACCESS, ALL, [SessionsEnded(player)])


def end_session(handler: CommandHandler, request: Request, player: str, id: str) -> None:
    def decide(work: UnitOfWork) -> Outcome:
        if id in existing_player(work, player).sessions:
            work.emit(PLAYERS, player, [SessionEnded(player, id)])
            work.emit(ACCESS, ALL, [SessionsEnded(player)])
        return work.outcome(PLAYERS, player)

    handler.run(request, "end_session", ACCESS.stream(ALL), decide)
