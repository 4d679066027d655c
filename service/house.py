"""One casino, wired together."""

import os
import socket
from collections.abc import Callable

from events.aggregate_cache import AggregateCache
from events.log import Log
from events.store import Store
from service.access.credentials import Credentials
from service.clock.sources import CheckedClock, Clock
from service.commands.compatibility import readable_here
from service.commands.handler import CommandHandler
from service.commands.refused import RefusedActions
from service.monitoring.storage import Disks
from service.operator_wallet.client import WalletClient
from service.operator_wallet.staking import Staking
from service.process.heartbeat import Heartbeat, Process, ProcessStatus
from service.process.metrics import ProcessMetrics
from service.projections.projector import Projector
from service.queries.history import History
from service.queries.sessions import SessionResults
from service.settings.config import Config
from service.signing.keyring import Keyring
from service.signing.retirement import sync_retirements
from service.storage.high_water_marks import open_high_water_mark
from service.storage.recovery import RECOVERIES, Recovery
from service.tlog.log import TransparencyLog


class House:
    """Builds the parts of one casino. Entry points use it, and hand each part what it needs."""

    def __init__(
        self,
        store: Store,
        keyring: Keyring,
        config: Config,
        clock: Clock | None = None,
    ) -> None:
        self.store = store
        self.keyring = keyring
        self.config = config
        self.log = Log(store)
        self.clock = clock = clock or CheckedClock(self.log, config.clock)
        self.process_metrics = ProcessMetrics()
        self.recovery = Recovery(self.log, open_high_water_mark(config.store), keyring, clock)
        self.handler = CommandHandler(
            AggregateCache(self.log),
            self.recovery.loss_detector.append,
            keyring,
            clock,
            self.process_metrics,
        )
        self.projector = Projector(self.log)
        self.history = History(self.handler, self.projector)
        self.session_results = SessionResults(self.log)
        self.credentials = Credentials(self.handler)
        self.wallet = WalletClient(config.wallet, keyring, self.process_metrics)
        self.staking = Staking(self.handler, self.wallet)
        self.refused = RefusedActions(store)
        loss_detector = self.recovery.loss_detector
        self.tlog = TransparencyLog(self.handler, loss_detector, keyring, RECOVERIES, config)
        self.disks = Disks(config.store, store.object_store)

    def heartbeat(
        self, status: Callable[[], ProcessStatus], *checks: Callable[[], object]
    ) -> Heartbeat:
        """This process's heartbeat, not yet started.

        It also watches the disks, the clock, and the versions of the other processes.
        """

        def describe() -> Process:
            keyring, host = self.keyring, socket.gethostname()
            path = str(keyring.path.resolve())
            keys = keyring.ids, keyring.current_id
            return Process(host, os.getpid(), path, *keys, status(), sorted(readable_here()))

        # Without a check of its clock, a process that writes nothing would never accept a step.
        checks = (
            self.disks.log_changes,
            self.clock.problem,
            self.handler.compatibility.refresh,
            lambda: sync_retirements(self.handler, self.keyring),
            *checks,
        )
        return Heartbeat(self.store, self.process_metrics, self.config.heartbeat, describe, checks)
