"""How many sessions a player may hold."""

from casino.player.events import SessionOpened
from casino.player.state import Player, Session

MAX_SESSIONS = 20


def open_session(
    player: Player, session_id: str, session: Session, name: str | None, now: int
) -> SessionOpened:
    """The oldest makes way, since refusing would lock out a player who only logs in often."""
    live = [id for id, held in player.sessions.items() if held.expires_at > now]
    displaced = tuple(live[: max(0, len(live) + 1 - MAX_SESSIONS)])
    return SessionOpened(player.id, session_id, session.digest, name, session.expires_at, displaced)
