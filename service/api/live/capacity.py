"""How many streams a process takes."""

import resource
from contextlib import suppress
from typing import Annotated

from msgspec import Meta

from casino.refusals import Reason
from service.access.roles import Caller
from service.api.problems import answered_with
from service.api.server import SPARE_CONNECTIONS, ServerSettings
from service.settings import Settings

SPARE_FILES = 200  # Redis connections, logs and the like

STREAMS_FULL = answered_with(503, Reason("streams_full", "This server takes no more streams now."))
TOO_MANY_STREAMS = answered_with(
    429, Reason("too_many_streams", "This caller has too many open streams.")
)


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

    def allowance(self, caller: Caller) -> int:
        return self.max_streams_per_player if caller.player else self.max_streams_per_key


def raise_open_files_limit(server: ServerSettings) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS reports no hard limit, yet refuses a large soft one.
    for wanted in (hard, server.max_streams + SPARE_CONNECTIONS + SPARE_FILES, 10_240):
        if wanted > soft >= 0:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return


def stream_capacity(server: ServerSettings) -> int:
    """Below the open-files limit, at which ordinary requests would hang too."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY:
        return server.max_streams
    free = max(0, files - SPARE_FILES)
    return min(server.max_streams, free - min(free // 4, SPARE_CONNECTIONS))
