"""The list of all groups of settings."""

from collections.abc import Mapping
from functools import cached_property

from service.settings import Settings, T, read
from service.settings.api import (
    CorsSettings,
    DemoSettings,
    KeySettings,
    MetricsSettings,
    ServerSettings,
    SessionSettings,
)
from service.settings.embedding import EmbeddingSettings
from service.settings.jobs import (
    CheckpointSettings,
    CloseSettings,
    QueueSettings,
    ReportSettings,
    WebhookSettings,
)
from service.settings.limits import (
    InFlightSettings,
    OverloadSettings,
    RateLimitSettings,
    StreamSettings,
)
from service.settings.process import ClockSettings, HeartbeatSettings, LogSettings
from service.settings.site import SiteSettings
from service.settings.store import ArchiveSettings, StoreSettings
from service.settings.tlog import TlogSettings
from service.settings.wallet import WalletSettings


class _Group(cached_property[T]):
    def __init__(self, kind: type[T]) -> None:
        super().__init__(lambda config: read(kind, config.environ))
        self.kind = kind


class Config:
    """A process's settings. Each group is parsed once, when it is first used."""

    store = _Group(StoreSettings)
    archive = _Group(ArchiveSettings)
    logs = _Group(LogSettings)
    clock = _Group(ClockSettings)
    heartbeat = _Group(HeartbeatSettings)
    server = _Group(ServerSettings)
    sessions = _Group(SessionSettings)
    keys = _Group(KeySettings)
    metrics = _Group(MetricsSettings)
    cors = _Group(CorsSettings)
    embedding = _Group(EmbeddingSettings)
    site = _Group(SiteSettings)
    demo = _Group(DemoSettings)
    rate_limits = _Group(RateLimitSettings)
    in_flight = _Group(InFlightSettings)
    overload = _Group(OverloadSettings)
    streams = _Group(StreamSettings)
    queue = _Group(QueueSettings)
    checkpoints = _Group(CheckpointSettings)
    tlog = _Group(TlogSettings)
    closes = _Group(CloseSettings)
    webhooks = _Group(WebhookSettings)
    reports = _Group(ReportSettings)
    wallet = _Group(WalletSettings)

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = environ

    def check(self) -> None:
        """Parse every group now, so that a bad value stops a server at its start."""
        for name in GROUPS:
            getattr(self, name)


GROUPS: dict[str, type[Settings]] = {
    name: group.kind for name, group in vars(Config).items() if isinstance(group, _Group)
}
