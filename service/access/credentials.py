"""Checks keys and session tokens, mostly from memory."""

import hmac
import math
import re
import time

from casino.player.state import Session
from casino.refusals import Reason, Refusal
from events.aggregate import Aggregate
from service.access.keys import ACCESS, ALL, KEY_PREFIX, Key, Keys, digest
from service.access.roles import Caller
from service.access.session_tokens import parse_session_token
from service.commands.aggregate_types import PLAYERS
from service.commands.handler import CommandHandler

RECHECK_S = 0.5  # revoking takes effect within a second
RECHECK_EARLY_S = 0.25
MAX_CACHED_PLAYERS = 100_000

UNAUTHORIZED = Reason(
    "unauthorized", "Send a live key or session token as `Authorization: Bearer`."
)

_KEY = re.compile(KEY_PREFIX + "_([0-9a-f]{16})_[0-9a-f]{48}")


class Credentials:
    def __init__(self, handler: CommandHandler) -> None:
        self._handler = handler
        self._access: Aggregate[Keys] = Aggregate()
        self._trusted_until = self._recheck_at = 0.0
        self._next_key_search = 0.0
        # Each player's sessions, with the access stream's hash from before they were read. Any
        # revocation changes that hash, and so invalidates the entry.
        self._sessions: dict[str, tuple[str, dict[str, Session]]] = {}

    def authenticate(self, token: str) -> Caller:
        if named := parse_session_token(token):
            session = self._session(named.player, named.id)
            if session and hmac.compare_digest(session.digest, digest(token)):
                return Caller("player", named.player, named.id)
        elif parts := _KEY.fullmatch(token):
            self._key(parts[1])  # refreshes the cached keys, if they are stale
            if caller := self.last_known_staff(token):
                return caller
        raise Refusal(UNAUTHORIZED, "The key or session token is unknown, expired or revoked.")

    def last_known_staff(self, token: str) -> Caller | None:
        """Checks a key against the cached keys, without calling the store."""
        parts = _KEY.fullmatch(token)
        key = (self._access.state or Keys()).by_id.get(parts[1]) if parts else None
        if key and key.revoked_at is None and hmac.compare_digest(key.digest, digest(token)):
            return Caller(key.role, key.name, key.id)
        return None

    def recognises(self, token: str) -> bool:
        """Whether the cache holds this token as valid. It does not replace `authenticate`.

        It calls the store at most once every `RECHECK_S`, to learn of new keys.
        """
        if named := parse_session_token(token):
            _, sessions = self._sessions.get(named.player, ("", {}))
            session = sessions.get(named.id)
            if session is None or session.expires_at <= self._handler.clock():
                return False
            return hmac.compare_digest(session.digest, digest(token))
        now = time.monotonic()
        if _KEY.fullmatch(token) and now >= max(self._trusted_until, self._next_key_search):
            self._next_key_search = now + RECHECK_S
            self.recheck()
        return self.last_known_staff(token) is not None

    def is_live(self, caller: Caller) -> bool:
        """Whether a caller's credential is still valid: neither expired nor revoked."""
        if caller.player:
            return self._session(caller.player, caller.credential) is not None
        return self._key(caller.credential) is not None

    def launched_table(self, caller: Caller) -> str | None:
        """The table that the caller's session was launched at, if it was launched."""
        if caller.player is None:
            return None
        session = self._session(caller.player, caller.credential)
        if session is None:
            raise Refusal(UNAUTHORIZED)
        return session.table

    def expires_at(self, caller: Caller) -> float:
        """Reads from the store when a credential expires, or refuses it. A key never expires."""
        if caller.player:
            player = self._handler.current(PLAYERS, caller.player).state
            if player and (session := player.sessions.get(caller.credential)):
                return session.expires_at
        else:
            self.recheck()
            if self.is_live(caller):
                return math.inf
        raise Refusal(UNAUTHORIZED)

    def recheck(self) -> None:
        """Reads the access stream again, to learn of new keys and of revocations."""
        asked_at = time.monotonic()
        self._access = self._handler.current(ACCESS, ALL)
        self._trusted_until = asked_at + RECHECK_S
        self._recheck_at = self._trusted_until - RECHECK_EARLY_S

    def _recent_access(self) -> Aggregate[Keys]:
        now = time.monotonic()
        # One caller rechecks early. At the deadline, every request in flight would do it.
        if now >= min(self._recheck_at, self._trusted_until):
            self._recheck_at = math.inf
            self.recheck()
        return self._access

    def _key(self, id: str) -> Key | None:
        if id not in (self._recent_access().state or Keys()).by_id:
            self.recheck()  # it may be brand new
        key = (self._access.state or Keys()).by_id.get(id)
        return key if key and key.revoked_at is None else None

    def _session(self, player: str, id: str) -> Session | None:
        access_hash = self._recent_access().hash
        cached_at_hash, sessions = self._sessions.get(player, ("", {}))
        if cached_at_hash != access_hash or id not in sessions:
            state = self._handler.current(PLAYERS, player).state
            if state is None:
                return None
            if len(self._sessions) >= MAX_CACHED_PLAYERS:
                self._sessions.clear()
            sessions = state.sessions
            self._sessions[player] = (access_hash, sessions)
        session = sessions.get(id)
        return session if session and session.expires_at > self._handler.clock() else None
