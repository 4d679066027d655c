"""How fast each caller may send requests. Each process counts for itself, in memory."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Annotated

import flask
from msgspec import Meta

from casino.refusals import Reason, Refusal
from service.access.roles import Caller
from service.settings import Settings, SetupError

BURST_S = 10  # a caller who has been quiet may use this many seconds' worth at once
MAX_COUNTED = 50_000  # callers or addresses, for each limit
MAX_HOPS = 8

RATE_LIMITED = Reason(
    "rate_limited", "Too many requests. Wait for Retry-After, then send it again.", passes=True
)

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def _rate(of: str) -> Meta:
    return Meta(ge=0, le=10**6, description=f"Requests a second {of}; 0 is no limit.")


class RateLimitSettings(Settings, frozen=True):
    player_rate_limit: Annotated[int, _rate("for one player, in each API process")] = 200
    key_rate_limit: Annotated[int, _rate("for one key, in each API process")] = 5000
    address_rate_limit: Annotated[int, _rate("from one address with no good credential")] = 200
    trusted_proxies: Annotated[
        str, Meta(description="Networks whose X-Forwarded-For is believed, or `none`.")
    ] = "127.0.0.0/8,::1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7"

    def check(self) -> None:
        self.proxies()

    def proxies(self) -> list[Network]:
        names = self.trusted_proxies.replace(",", " ").split()
        try:
            return [] if names == ["none"] else [ipaddress.ip_network(n, False) for n in names]
        except ValueError as error:
            raise SetupError(f"REDFELT_TRUSTED_PROXIES is not usable: {error}.") from None


class Limit:
    """A token bucket for each name, kept as the time at which it will be full again."""

    def __init__(self, per_second: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._per_second = per_second
        self._full_at: OrderedDict[str, int] = OrderedDict()
        self._lock = threading.Lock()

    def count(self, name: str) -> None:
        """The next token is never more than a second away, which is what Retry-After says."""
        if not self._per_second:
            return
        now = math.floor(self.clock() * self._per_second)  # in tokens, so the sums are exact
        with self._lock:
            full_at = max(now, self._full_at.pop(name, now))
            spent = full_at - now >= BURST_S * self._per_second
            self._full_at[name] = full_at if spent else full_at + 1
            if len(self._full_at) > MAX_COUNTED:
                self._full_at.popitem(last=False)
        if spent:
            raise Refusal(RATE_LIMITED)


class RateLimits:
    """A good credential never counts against its address, so a shared one locks nobody out."""

    def __init__(self, settings: RateLimitSettings) -> None:
        self.players = Limit(settings.player_rate_limit)
        self.keys = Limit(settings.key_rate_limit)
        self.anonymous = Limit(settings.address_rate_limit)
        self.failures = Limit(settings.address_rate_limit)
        self._proxies = settings.proxies()

    def count_caller(self, caller: Caller) -> None:
        if caller.player:
            self.players.count(caller.player)
        else:
            self.keys.count(caller.credential)

    def count_anonymous(self, http: flask.Request) -> None:
        self.anonymous.count(self._address(http))

    def count_failure(self, http: flask.Request) -> None:
        self.failures.count(self._address(http))

    def _address(self, http: flask.Request) -> str:
        """The nearest hop that is not a proxy of ours. A client can forge those before it."""
        forwarded = http.headers.get("X-Forwarded-For", "").rsplit(",", MAX_HOPS)
        name = ""
        for hop in (http.remote_addr or "", *reversed(forwarded)):
            try:
                address = ipaddress.ip_address(_without_port(hop.strip()))
            except ValueError:
                break
            address = getattr(address, "ipv4_mapped", None) or address
            name = address.packed[:8].hex()  # one IPv6 subscriber has a whole /64
            if not any(address in network for network in self._proxies):
                break
        return name


def _without_port(hop: str) -> str:
    if hop.startswith("["):
        return hop[1:].partition("]")[0]
    return hop.partition(":")[0] if hop.count(":") == 1 else hop
