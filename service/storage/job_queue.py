"""Where the workers' queue is."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta
from redis import Redis

from events.connections import connect
from events.errors import StoreError
from events.following import Route, follow
from events.location import CLUSTER, SINGLE, locate
from events.primary import primary_of
from service.settings import Settings, SetupError, StoreSettings, read
from service.storage.private_redis import url_of


class QueueSettings(Settings, frozen=True):
    queue_url: Annotated[
        str | None,
        Meta(description="A Redis for the job queue alone. It may be lost without harm."),
    ] = None
    job_lease_ms: Annotated[
        int,
        Meta(ge=500, le=600_000, description="A silent worker's job is taken over after this."),
    ] = 10_000

    def check(self) -> None:
        try:
            if self.queue_url:
                _connect(self.queue_url)
        except StoreError as error:
            raise SetupError(f"REDFELT_QUEUE_URL is not usable. {error}") from None


def connect_queue(environ: Mapping[str, str]) -> Redis:
    """It refuses a place that will not do, and sends nothing yet."""
    return _connect(read(QueueSettings, environ).queue_url or url_of(read(StoreSettings, environ)))


def _connect(url: str) -> Redis:
    """Since the queue may be lost, it waits for no replica and needs no durable Redis."""
    location = locate(url)
    if location.setup == CLUSTER:
        raise SetupError(
            "The job queue cannot live on a Redis Cluster. "
            "Set REDFELT_QUEUE_URL to a single Redis, or to one behind Sentinels."
        )
    if location.setup == SINGLE:
        return connect(Redis, location.options)
    return follow(Route(primary_of(location, ""), lambda *_: None, None), location.options)
