"""Compares an export with the checkpoints and receipts that somebody kept from earlier."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, Literal

from msgspec import Struct

from casino.times import timestamp
from service.audit.exports.kept import Kept
from service.audit.exports.records import LATEST
from service.audit.exports.tree import TreeChecks
from service.audit.rules.clock import MAX_AHEAD_MS
from service.audit.rules.findings import Code, Finding, Findings
from service.audit.rules.round import Round
from service.audit.verify import receipt_fault
from service.settings import SetupError
from service.signing import claims, jws
from service.tlog import forks
from service.tlog.checkpoint import parse_checkpoint
from service.tlog.errors import Malformed, NotVerified
from service.tlog.forks import LOSSES
from service.tlog.note import parse_note
from service.tlog.policy import Policy
from service.tlog.statements import OriginStatement, read_statement
from service.tlog.verify import cosignatures_on

Relation = Literal["same", "restored", "fork", "unchecked"]
_Signed = claims.Checkpoint | claims.Receipt


class Comparison(Struct, frozen=True):
    """How the log stands to something that was kept, which covers it up to `position`.

    `dropped` is how many of those commits a declared restore or loss took away.
    """

    kind: Literal["checkpoint", "receipt"]
    position: int
    relation: Relation
    detail: str
    dropped: int = 0


class _Difference(Struct, frozen=True):
    """`time` is that of the commit which the log has in the place of what was kept, if known."""

    kept: _Signed
    detail: str
    time: int | None = None


class Comparisons:
    """Compares what was kept with each commit in turn. `results` is complete after `finish`."""

    def __init__(
        self,
        kept: Kept,
        receipts: Sequence[str],
        tree: TreeChecks,
        keys: jws.PublicKeys | None,
        policy: Policy | None,
        findings: Findings,
    ) -> None:
        self._kept, self._tree, self._policy, self._findings = kept, tree, policy, findings
        self._origins = [*tree.origins, *(_kept_origin(token, keys) for token in kept.origins)]
        self._hashes: dict[int, list[claims.Checkpoint]] = defaultdict(list)  # by position
        self._receipts: dict[int, list[claims.Receipt]] = defaultdict(list)
        self._differing: list[_Difference] = []
        self.results: list[Comparison] = []
        for token in kept.tokens:
            try:
                checkpoint = jws.verify(token, claims.CHECKPOINT, claims.Checkpoint, keys).claims
            except jws.BadSignature as error:
                raise SetupError(f"The signature of a kept checkpoint {error}.") from None
            self._hashes[checkpoint.position].append(checkpoint)
        for token in receipts:
            try:
                receipt = jws.verify(token, claims.RECEIPT, claims.Receipt, keys).claims
            except jws.BadSignature as error:
                findings.note("bad_signature", f"A receipt's signature {error}.")
            else:
                self._receipts[receipt.position].append(receipt)

    def running_hash(self, position: int, hash: str | None, time: int | None = None) -> None:
        """Takes the hash of the whole log up to a position, if that is known."""
        for checkpoint in self._hashes.pop(position, ()) if hash else ():
            if checkpoint.hash == hash:
                detail = f"The log begins with the {position:,} commits of the kept checkpoint."
                self.results.append(Comparison("checkpoint", position, "same", detail))
            else:
                detail = "The log has other commits up to there."
                self._differing.append(_Difference(checkpoint, detail, time))

    def has_receipt(self, position: int) -> bool:
        return position in self._receipts

    def shown(self, position: int, hash: str, time: int, ended: Round[Any] | None) -> None:
        """`ended` is the latest round that has ended in the commit's stream."""
        for receipt in self._receipts.pop(position):
            is_its_round = ended is not None and ended.id == receipt.round
            if fault := receipt_fault(receipt, hash, ended if is_its_round else None):
                self._differing.append(_Difference(receipt, fault, time))
            else:
                detail = f"The log bears out the receipt for {receipt.round}."
                self.results.append(Comparison("receipt", position, "same", detail))

    def withheld(self, position: int, hash: str) -> None:
        for receipt in self._receipts.pop(position, ()):
            if receipt.hash == hash:
                detail = "The file withholds the commit that ended the round, as if it were live."
                self._add_fork(receipt, detail)
            else:
                self._differing.append(_Difference(receipt, "Another commit has its place."))

    def finish(self) -> None:
        for note in self._kept.notes:
            self._add_tree_result(self._compare_tree(note))
        for result in map(self._compare_tree, self._kept.of_receipts):
            if result.relation == "fork":
                self._add_tree_result(result)
        for difference in self._differing:
            if not self._add_if_lost(difference.kept, difference.time):
                self._add_fork(difference.kept, difference.detail)
        unreached: list[Sequence[_Signed]] = [*self._hashes.values(), *self._receipts.values()]
        for each in chain.from_iterable(unreached):
            if each.position <= self._tree.checkpoint.size:
                self._add_unchecked(each, "Ask for an export that does.")
            elif not self._add_if_lost(each, None):
                self._add_unchecked(each, f"{self._shorter} Ask for a later export.")

    @property
    def _shorter(self) -> str:
        return (
            f"The export's log has only {self._tree.checkpoint.size:,} commits: either the export "
            "is the older of the two, or the log was cut."
        )

    def _compare_tree(self, note: str) -> Comparison:
        tree, kept = self._tree, parse_checkpoint(note)
        found = forks.compare(kept, tree.checkpoint.origin, self._origins, tree.root_at)
        if found.relation == "same":
            return Comparison("checkpoint", kept.size, "same", found.reason)
        if found.relation == "restored":
            return self._compare_with_loss(note, found)
        # An honest export may be older than the checkpoint, but not if it was asked to prove it.
        was_asked = kept.size in tree.beginning.kept_sizes
        if found.relation == "fork" or was_asked:
            detail = found.reason
            if found.relation == "unknown":
                detail = (
                    f"The export was asked to prove the kept checkpoint of {kept.size:,} commits, "
                    f"and does not. Its log has {tree.checkpoint.size:,}."
                )
            elif found.relation == "unrelated":
                detail += " If you kept /tlog/origins with it, give that as --checkpoint too."
            if not tree.has_signed(note):
                detail += " The kept checkpoint lacks the signature of a key that this file names."
            return Comparison("checkpoint", kept.size, "fork", detail)
        shorter = f" {self._shorter}" if kept.size > tree.checkpoint.size else ""
        advice = f"Ask for an export with --checkpoint FILE, or ?checkpoint={kept.size}."
        return Comparison("checkpoint", kept.size, "unchecked", f"{found.reason}{shorter} {advice}")

    def _compare_with_loss(self, note: str, found: forks.Comparison) -> Comparison:
        size = parse_checkpoint(note).size
        losses = [loss for loss in self._tree.losses if found.shared <= loss.size < size]
        cosigned = self._first_cosigned(note)
        if cosigned and losses and all(loss.time < cosigned for loss in losses):
            detail = (
                "The casino declared that it lost commits of the kept checkpoint, and afterwards "
                "had a witness cosign it. So it ran two logs at once."
            )
            return Comparison("checkpoint", size, "fork", detail)
        result = Comparison("checkpoint", size, "restored", found.reason, found.dropped)
        return self._if_recorded(result, min(losses, key=lambda loss: loss.size, default=None))

    def _first_cosigned(self, note: str) -> str | None:
        """Returns a time before which no witness of the policy saw it, with room for its clock."""
        with suppress(NotVerified):
            cosignatures = cosignatures_on(parse_note(note), self._policy) if self._policy else ()
            if times := [1000 * each.time - MAX_AHEAD_MS for each in cosignatures]:
                return timestamp(max(0, min(*times, LATEST)))
        return None

    def _add_tree_result(self, result: Comparison) -> None:
        if result.relation == "fork":
            self._findings.note("checkpoint_mismatch", result.detail, result.position)
        self.results.append(result)

    def _add_if_lost(self, kept: _Signed, replaced_at: int | None) -> bool:
        """Looks for a declared loss between its signing and the commit that took its place."""
        earliest = kept.ended_at if isinstance(kept, claims.Receipt) else kept.time
        latest = timestamp(min((replaced_at or LATEST) + MAX_AHEAD_MS, LATEST))
        for loss in self._tree.losses:
            if loss.size < kept.position and earliest <= loss.time <= latest:
                detail = (
                    f"The casino declared {LOSSES[loss.cause]}, at {loss.time}. That dropped the "
                    f"commits after position {loss.size:,}, and so {_name(kept)}. That is the "
                    "casino's word: a rewritten log would look the same."
                )
                dropped = kept.position - loss.size
                result = Comparison(_kind(kept), kept.position, "restored", detail, dropped)
                self.results.append(self._if_recorded(result, loss))
                return True
        return False

    def _if_recorded(self, restored: Comparison, loss: OriginStatement | None) -> Comparison:
        """A statement can be made up for one reader. Only a loss in the log is seen by all."""
        if loss and self._tree.has_record_of(loss):
            return restored
        position = restored.position - restored.dropped + 1
        detail = (
            f"{restored.detail} The file does not show that the log records this loss. Ask for an "
            f"export that has position {position:,}."
        )
        return Comparison(restored.kind, restored.position, "unchecked", detail)

    def _add_fork(self, kept: _Signed, detail: str) -> None:
        code: Code = "checkpoint_mismatch"
        round = None
        if isinstance(kept, claims.Receipt):
            code, round = "receipt_mismatch", kept.round
        self._findings.add(Finding(code, detail, round, kept.position))
        self.results.append(Comparison(_kind(kept), kept.position, "fork", detail))

    def _add_unchecked(self, kept: _Signed, advice: str) -> None:
        detail = f"The file does not show {_name(kept)}. {advice}"
        self.results.append(Comparison(_kind(kept), kept.position, "unchecked", detail))


def _kept_origin(token: str, keys: jws.PublicKeys | None) -> OriginStatement:
    try:
        return read_statement(token, keys).claims
    except (NotVerified, Malformed) as error:
        raise SetupError(f"A file given as --checkpoint cannot be used. {error}") from None


def _kind(kept: _Signed) -> Literal["checkpoint", "receipt"]:
    return "receipt" if isinstance(kept, claims.Receipt) else "checkpoint"


def _name(kept: _Signed) -> str:
    if isinstance(kept, claims.Receipt):
        return f"the end of {kept.round}, which a receipt is for"
    return f"the log at position {kept.position:,}, which a kept checkpoint is for"
