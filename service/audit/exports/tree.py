"""Checks that an export's hashes are a run of the tree that its checkpoint signs."""

from collections.abc import Iterable

from service.audit.exports.records import Beginning
from service.audit.rules.findings import Findings
from service.audit.rules.walk import RECOVERIES
from service.signing import jws
from service.tlog.checkpoint import parse_checkpoint
from service.tlog.errors import NotVerified
from service.tlog.forks import LOSSES
from service.tlog.merkle import CompactRange, leaf_hash, verify_consistency, verify_inclusion
from service.tlog.policy import Policy
from service.tlog.statements import OriginStatement, origin_name, read_statement
from service.tlog.verify import VerifiedCheckpoint, verify_checkpoint


class TreeChecks:
    """Rebuilds the tree from the export's hashes, and notes its root at the `wanted` sizes.

    `signed` is None if the checkpoint's signatures fail. `holds` is set by `finish`.
    """

    def __init__(
        self,
        beginning: Beginning,
        keys: jws.PublicKeys | None,
        policy: Policy | None,
        wanted: Iterable[int],
        findings: Findings,
    ) -> None:
        self.beginning, self._findings = beginning, findings
        self.checkpoint = parse_checkpoint(beginning.checkpoint)
        self._tokens: dict[str, str] = {}  # by origin
        self.origins: list[OriginStatement] = []
        self.signed = self._check_signatures(keys, policy)
        self.losses = [origin for origin in self.origins if origin.cause in LOSSES]
        self._origin_sizes = {origin.size for origin in self.origins}
        self._wanted = {*wanted, *self._origin_sizes}
        self._range = CompactRange(beginning.after, beginning.compact_range)
        self._rebuilt = {beginning.after: self._range.root()}
        self._proved = {0: CompactRange().root(), self.checkpoint.size: self.checkpoint.root}
        self.holds = False
        self._check_earlier_trees()

    def step(self, position: int, stream: str, hash: str) -> None:
        self._range.append(bytes.fromhex(hash))
        if position in self._wanted:
            self._rebuilt[position] = self._range.root()
        if position - 1 in self._origin_sizes:
            self._check_origins_begun(position, stream, hash)

    def has_record_of(self, origin: OriginStatement) -> bool:
        """Whether the file has the commit that began an origin, which `step` has then checked."""
        return self.beginning.after <= origin.size < self.beginning.until

    def finish(self) -> None:
        until = self.beginning.until
        self.holds = (self._range.size, self._range.root()) == (until, self._proved.get(until))
        if not self.holds:
            detail = "The file's commits are not those that its checkpoint covers."
            self._findings.note("checkpoint_mismatch", detail)

    def root_at(self, size: int) -> bytes | None:
        return self._proved.get(size) or (self._rebuilt.get(size) if self.holds else None)

    def includes(self, position: int, hash: str, proof: list[bytes]) -> bool:
        leaf, tree = leaf_hash(bytes.fromhex(hash)), self.checkpoint
        try:
            verify_inclusion(leaf, position - 1, tree.size, proof, tree.root)
        except NotVerified:
            return False
        return True

    def has_signed(self, note: str) -> bool:
        """Whether a checkpoint is signed with the key that the export names for its origin."""
        try:
            return verify_checkpoint(note, self._tokens.get(parse_checkpoint(note).origin)).intact
        except NotVerified:
            return False

    def _check_signatures(
        self, keys: jws.PublicKeys | None, policy: Policy | None
    ) -> VerifiedCheckpoint | None:
        try:
            for token in self.beginning.origins:
                self.origins.append(origin := read_statement(token, keys).claims)
                self._tokens[origin.origin] = token
            statement = self._tokens.get(self.checkpoint.origin)
            if statement is None:
                raise NotVerified("The file has no statement about its checkpoint's origin.")
            signed = verify_checkpoint(self.beginning.checkpoint, statement, keys, policy)
        except NotVerified as error:
            self._findings.note("bad_signature", str(error))
            return None
        return signed

    def _check_origins_begun(self, position: int, stream: str, hash: str) -> None:
        for origin in (each for each in self.origins if each.size == position - 1):
            is_recorded = origin.cause not in LOSSES or stream == RECOVERIES
            if origin.origin != origin_name(hash) or not is_recorded:
                detail = f"The log does not record what the statement about {origin.origin} says."
                self._findings.note("checkpoint_mismatch", detail, position)

    def _check_earlier_trees(self) -> None:
        tree = self.checkpoint
        for earlier in self.beginning.trees:
            try:
                verify_consistency(earlier.size, tree.size, earlier.proof, earlier.root, tree.root)
            except NotVerified:
                detail = f"The proof for the log's first {earlier.size:,} commits is wrong."
                self._findings.note("checkpoint_mismatch", detail)
            else:
                self._proved[earlier.size] = earlier.root
