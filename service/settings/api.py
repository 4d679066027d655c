"""Settings of the API's server, and of what it offers."""

import re
from typing import Annotated

from msgspec import Meta

from casino.times import DAY_MS
from service.settings import Settings, SetupError


class ServerSettings(Settings, frozen=True):
    host: Annotated[str, Meta(description="The address that `redfelt serve` listens on.")] = (
        "127.0.0.1"
    )
    port: Annotated[
        int, Meta(ge=0, le=65535, description="The API's port; 0 picks a free one.")
    ] = 8000
    web_workers: Annotated[
        int | None,
        Meta(
            description="API processes, 1 to 256. Unset: one a core up to 8, less one under `up`."
        ),
    ] = None
    max_streams: Annotated[
        int, Meta(ge=0, le=1_000_000, description="Open streams in each API process.")
    ] = 10_000

    def check(self) -> None:
        if self.web_workers is not None and not 1 <= self.web_workers <= 256:
            raise SetupError("REDFELT_WEB_WORKERS must be from 1 to 256.")


class SessionSettings(Settings, frozen=True):
    session_ms: Annotated[
        int, Meta(ge=1000, le=30 * DAY_MS, description="How long a player's session lasts.")
    ] = DAY_MS // 2


class KeySettings(Settings, frozen=True):
    keys_by_api: Annotated[
        bool, Meta(description="Let an operator's key create and revoke keys through the API.")
    ] = True


MIN_TOKEN = 24


class MetricsSettings(Settings, frozen=True):
    metrics_token: Annotated[
        str | None,
        Meta(description="A bearer token for `/metrics` alone, of at least 24 characters."),
    ] = None

    def check(self) -> None:
        token = self.metrics_token
        if token and not (len(token) >= MIN_TOKEN and token.isascii()):
            raise SetupError(f"REDFELT_METRICS_TOKEN must be {MIN_TOKEN} or more ASCII characters.")


_ORIGIN = re.compile(r"([a-z][a-z0-9+.-]*)://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?")


_USUAL_PORT = {"http": ":80", "https": ":443"}


class CorsSettings(Settings, frozen=True):
    cors_origins: Annotated[
        str, Meta(description="Origins whose pages may call the API, between commas; `*` is any.")
    ] = ""

    def check(self) -> None:
        self.origins()

    def origins(self) -> frozenset[str]:
        return frozenset(map(_as_browsers_send_it, self.cors_origins.replace(",", " ").split()))


def _as_browsers_send_it(origin: str) -> str:
    if origin == "*":
        return origin
    parts = _ORIGIN.fullmatch(origin.lower())
    if parts is None:
        raise SetupError(
            f"REDFELT_CORS_ORIGINS holds {origin!r}, which is not an origin like "
            "https://play.example.com. Give each in full, with no path."
        )
    scheme, host, port = parts.groups("")
    return f"{scheme}://{host}{'' if port == _USUAL_PORT.get(scheme) else port}"


class DemoSettings(Settings, frozen=True):
    demo: Annotated[bool, Meta(description="Open play-money tables under `redfelt up`.")] = False
    demo_pace_ms: Annotated[
        int, Meta(ge=0, le=10_000, description="About how long a demo bot thinks before a move.")
    ] = 1000
