"""Both games from the operator's wallet, while it misbehaves and our processes are killed."""

from contextlib import contextmanager

from tests.drills.rig import Rig
from tests.drills.scenarios.wallet.room import MixedRoom, WalletRoom
from tests.drills.scenarios.wallet.server import TIMEOUT_S, UnreliableWallet
from tests.wallet import served_wallet


class WalletRig(Rig):
    @contextmanager
    def running(self):
        with served_wallet(UnreliableWallet()) as self.wallet:
            timeout = {"REDFELT_WALLET_TIMEOUT_MS": str(round(1000 * TIMEOUT_S))}
            self.environ |= self.wallet.settings | timeout
            with super().running():
                yield self

    def room(self, seed):
        return WalletRoom(self.house, seed, self.wallet)

    def _environ_of(self, name):
        return {"DRILL_TRAPS": str(self.folder / name)}


class MixedRig(WalletRig):
    def room(self, seed):
        return MixedRoom(self.house, seed, self.wallet)
