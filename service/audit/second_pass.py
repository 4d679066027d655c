"""The second process's own pass over the log."""

from msgspec import Struct

from events.log import Log
from service.audit.index_checks import Listed, sound_indexes
from service.audit.index_digests import IndexDigests
from service.audit.rules.findings import Findings
from service.audit.store_checks import pages
from service.audit.tlog_checks import append_leaf
from service.tlog.merkle import CompactRange


class SecondPass(Struct, frozen=True):
    root: bytes  # of the Merkle tree
    sound_indexes: dict[str, Listed]


def second_pass(log: Log, end: int, tree_size: int) -> SecondPass:
    tree, digests = CompactRange(), IndexDigests()
    for page in pages(log, end, Findings()):
        for entry in page:
            digests.add(entry)
            if entry.position <= tree_size:
                append_leaf(tree, entry)
    return SecondPass(tree.root(), sound_indexes(log, end, digests))
