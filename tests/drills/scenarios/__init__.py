"""Each drill by name: what it runs on, what strikes it, and its full size."""

from msgspec import Struct

from tests.drills.faults import Faults
from tests.drills.rig import Rig
from tests.drills.scenarios import backups, clocks, cluster, full_disk, greedy, partitions, unsafe
from tests.drills.scenarios.wallet import MixedRig, WalletRig
from tests.drills.scenarios.wallet.faults import MixedFaults, WalletFaults


class Scenario(Struct, frozen=True):
    rig: type[Rig]
    faults: type
    commands: int
    strikes: int
    lanes: int = 1  # faults that may be under way at once
    settings: dict[str, str] = {}
    may_recover: bool = False  # whether a recovery may void rounds
    corrected_findings: tuple[str, ...] = ()  # what the audit must find, marked as corrected


SCENARIOS = {
    "crashes": Scenario(Rig, Faults, 100_000, 200, lanes=2),
    "wallet": Scenario(WalletRig, WalletFaults, 50_000, 200, lanes=2),
    "mixed": Scenario(MixedRig, MixedFaults, 30_000, 60, lanes=2),
    "partitions": Scenario(
        partitions.PartitionedRig, partitions.Partitions, 2000, 5, may_recover=True
    ),
    "split-brain": Scenario(partitions.FullyConfirmedRig, partitions.SplitBrains, 1000, 3),
    "cluster": Scenario(cluster.ClusterRig, cluster.ClusterFaults, 3000, 8, may_recover=True),
    "backups": Scenario(backups.ArchivingRig, backups.Interruptions, 3000, 4, may_recover=True),
    "unsafe-redis": Scenario(Rig, unsafe.UnsafeRestarts, 3000, 8),
    "full-disk": Scenario(full_disk.SmallDiskRig, full_disk.FullDisk, 3000, 8),
    "greedy": Scenario(Rig, greedy.GreedyClient, 3000, 4),
    "clock-steps": Scenario(clocks.FakedClockRig, clocks.PassingSteps, 2000, 8),
    "wrong-date": Scenario(
        clocks.FakedClockRig,
        clocks.LastingSteps,
        2000,
        4,
        settings=clocks.QUICK_TO_SETTLE,
        may_recover=True,
        corrected_findings=("wrong_clock",),
    ),
}
