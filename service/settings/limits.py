"""Settings of how much one caller may ask of the API."""

import ipaddress
from typing import Annotated

from msgspec import Meta

from service.settings import Settings, SetupError

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def _rate(of: str) -> Meta:
    return Meta(ge=0, le=10**6, description=f"Requests a second {of}; 0 is no limit.")


def _quota(of: str) -> Meta:
    about = f"Idempotency records a day of {of} requests that change nothing"
    return Meta(ge=0, le=10**9, description=f"{about}, in each API process; 0 is no limit.")


class RateLimitSettings(Settings, frozen=True):
    player_rate_limit: Annotated[int, _rate("for one player, in each API process")] = 200
    key_rate_limit: Annotated[int, _rate("for one key, in each API process")] = 5000
    address_rate_limit: Annotated[int, _rate("from one address with no good credential")] = 200
    player_refusal_quota: Annotated[int, _quota("one player's")] = 5000
    key_refusal_quota: Annotated[int, _quota("one key's")] = 500_000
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


def _in_flight(of: str) -> Meta:
    return Meta(
        ge=0, le=10**6, description=f"Requests in flight {of}, in each API process; 0 is no limit."
    )


class InFlightSettings(Settings, frozen=True):
    max_in_flight_per_player: Annotated[int, _in_flight("for one player")] = 64
    max_in_flight_per_key: Annotated[
        int, _in_flight("for one key, or one address with no credential")
    ] = 2000


class OverloadSettings(Settings, frozen=True):
    max_lag_ms: Annotated[
        int,
        Meta(
            ge=0,
            le=60_000,
            description="An API process that lags by more turns newcomers away; 0 is no limit.",
        ),
    ] = 16


class StreamSettings(Settings, frozen=True):
    max_streams_per_player: Annotated[
        int, Meta(ge=1, description="One player's open streams in each API process.")
    ] = 32
    max_streams_per_key: Annotated[
        int, Meta(ge=1, description="One key's open streams in each API process.")
    ] = 2000
    heartbeat_ms: Annotated[
        int, Meta(ge=10, le=60_000, description="The longest silence on a stream.")
    ] = 15_000
