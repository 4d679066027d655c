"""The RQ queue. It only hands work out: the log says what is to do, so the queue may be lost."""

import hashlib
from typing import Annotated

from msgspec import Meta
from redis import Redis
from rq import Queue
from rq.serializers import JSONSerializer

from events.connections import connect
from events.errors import StoreError
from events.following import Route, follow
from events.location import CLUSTER, SINGLE, locate
from events.primary import primary_of
from service.house import House
from service.settings import Settings, SetupError, StoreSettings
from service.storage.private_redis import PrivateRedis

NO_TIMEOUT = -1
FAILURE_TTL_S = 3600  # RQ would keep a failed job for a year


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


def open_queue(house: House) -> Queue:
    """Named after the casino, so that several casinos can share a Redis."""
    chosen = house.settings(StoreSettings)
    url = house.settings(QueueSettings).queue_url or chosen.redis_url or PrivateRedis(chosen).url
    # RQ's default is pickle, with which a queued job could be any object.
    return Queue(chosen.namespace, connection=_connect(url), serializer=JSONSerializer)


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


def offer(queue: Queue, task: str, id: str) -> None:
    """Put a job on the queue, unless it is waiting there."""
    # Job ids are shared by all of a Redis's queues, and allow few characters.
    job_id = hashlib.sha256(f"{queue.name}/{task}/{id}".encode()).hexdigest()[:32]
    # Not `unique=True`: that also refuses a job whose worker was killed.
    if queue.get_job_position(job_id) is None:
        queue.enqueue_call(
            "workers.jobs.perform",
            args=(task, id),
            job_id=job_id,
            description=f"{task} {id}",
            timeout=NO_TIMEOUT,
            result_ttl=0,
            failure_ttl=FAILURE_TTL_S,
        )
