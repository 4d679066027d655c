"""How many sessions a player may hold."""

from casino.player.events import SessionOpened
from casino.player.state import Player, Session

MAX_SESSIONS = 20


def open_session(
    player: Player, session_id: str, session: Session, name: str | None, now: int
) -> SessionOpened:
    """Opens a session. At the limit the oldest ends, as refusing would lock the player out."""
    live = [id for id, held in player.sessions.items() if held.expires_at > now]
    displaced = tuple(live[: max(0, len(live) + 1 - MAX_SESSIONS)])
    return SessionOpened(player.id, session_id, session.digest, name, session.expires_at, displaced)
