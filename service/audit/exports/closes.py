"""Loads the close that an export opens with, and works out each later one again."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from events.commit import GENESIS, Entry, chain
from service.audit.closes.reading import name_of
from service.audit.closes.records import (
    ANOTHER_LOG,
    CLOSE,
    STREAM,
    WRONG_PREVIOUS,
    WRONG_STATE,
    Close,
    CloseSigned,
    Previous,
    digest,
)
from service.audit.exports import records as r
from service.audit.exports.reading import Reader
from service.audit.exports.tree import TreeChecks
from service.audit.rules import saved
from service.audit.rules import stored as e
from service.audit.rules.findings import Findings
from service.audit.rules.walk import Walk
from service.signing import jws

_RECORDS = msgspec.json.Decoder(e.Commit[CloseSigned])


class CloseSummary(Struct, frozen=True):
    """`state` is the digest of its state file, by which two exports can be joined."""

    number: int
    position: int
    state: str

    @classmethod
    def of(cls, close: Close) -> "CloseSummary":
        return cls(close.number, close.position, close.state.sha256)


class CloseChecks:
    """`running` is the hash of the whole log so far, or None once a commit has been withheld."""

    def __init__(
        self, reader: Reader, tree: TreeChecks, keys: jws.PublicKeys | None, findings: Findings
    ) -> None:
        self._reader, self._tree, self._keys, self._findings = reader, tree, keys, findings
        self.opening: Close | None = None
        self.opening_retired_at: str | None = None
        self.running: str | None = GENESIS
        self._last_hash = ""
        self._previous: tuple[int, Previous | None] = 0, None  # its number, and its name
        self._given: set[int] = set()  # the positions of records that are still to come
        self.matched: list[CloseSummary] = []
        self.passed_over = 0

    def open(self, lines: Iterator[r.Content]) -> saved.State | None:
        """Reads the opening close and its state, unless the export begins at the log's start."""
        after = self._reader.beginning.after
        if not after:
            return None
        line = next(lines, None)
        if not isinstance(line, r.RecordedClose):
            self._reader.refuse_line("should hold the opening close")
        record, close = self._read(line)
        if signed := self._check_signature(record, close, self._keys):
            self.opening_retired_at = signed.retired_at
        if close.format != saved.FORMAT:  # no export with this close inside it would test it
            self._reader.refuse(
                f"opens with a close of format {close.format}, and this Redfelt reads format "
                f"{saved.FORMAT}"
            )
        state = self._state(close, lines)
        if not after == close.position == state.position:
            self._reader.refuse("does not begin where its opening close ends")
        self.opening, self.running, self._last_hash = close, close.hash, close.commit_hash
        self._previous = close.number, name_of(record)
        return state

    def step(self, entry: Entry) -> None:
        self.running = self.running and chain(self.running, entry.body)
        self._last_hash = entry.hash
        if entry.position in self._given:
            self._given.remove(entry.position)
        elif entry.stream == STREAM and not self._is_before_export(entry):
            detail = "The log records a close that the file does not put to the test."
            self._findings.note("wrong_close", detail, entry.position)

    def check(self, line: r.RecordedClose, walk: Walk) -> None:
        """Compares a close with the audit, which has reached its position."""
        record, close = self._read(line)
        # It is worked out again, so it does not matter that a thief could have signed it.
        keys = self._keys and {
            kid: replace(key, retired_at=None) for kid, key in self._keys.items()
        }
        self._check_signature(record, close, keys)
        if fault := self._fault(close, walk):
            self._note(close, fault)
        elif self.running and close.format == saved.FORMAT:
            self.matched.append(CloseSummary.of(close))
        else:
            self.passed_over += 1
        self._previous = close.number, name_of(record)

    def _fault(self, close: Close, walk: Walk) -> str | None:
        if close.position != walk.position:
            return f"covers position {close.position}, and the file puts it at {walk.position}"
        if (close.number - 1, close.previous) != self._previous:
            return WRONG_PREVIOUS
        if self.running is None:
            return None
        if (close.hash, close.commit_hash) != (self.running, self._last_hash):
            return ANOTHER_LOG
        if close.format == saved.FORMAT and digest(saved.encode(walk.save())) != close.state.sha256:
            return WRONG_STATE
        return None

    def _read(self, line: r.RecordedClose) -> tuple[CloseSigned, Close]:
        try:
            (record,) = _RECORDS.decode(line.body).events
            close = jws.verify(record.jws, CLOSE, Close, None).claims
        except (*e.UNREADABLE, jws.BadSignature):
            self._reader.refuse_line("does not hold a signed close")
        if not e.HEX_256.fullmatch(close.hash):
            self._reader.refuse_line("holds a close with no hash")
        hash = chain(line.previous, line.body.encode())
        if not self._tree.includes(line.position, hash, line.proof):
            self._note(close, "is not in the log that the checkpoint covers")
        self._given.add(line.position)
        return record, close

    def _check_signature(
        self, record: CloseSigned, close: Close, keys: jws.PublicKeys | None
    ) -> jws.Signed[Close] | None:
        try:
            return jws.verify(record.jws, CLOSE, Close, keys)
        except jws.BadSignature as error:
            detail = f"The signature of close {close.number} {error}."
            self._findings.note("bad_signature", detail, close.position)
            return None

    def _state(self, close: Close, lines: Iterator[r.Content]) -> saved.State:
        if close.state.size > r.MAX_STATE_BYTES:
            self._reader.refuse(f"opens with a state over the limit of {r.MAX_STATE_BYTES:,} bytes")
        content = bytearray()
        while len(content) < close.state.size:
            if not isinstance(part := next(lines, None), r.StatePart):
                self._reader.refuse_line("should hold more of the opening close's state")
            content += part.content
        if digest(content) != close.state.sha256:
            self._note(close, "was signed for other opening balances than the file's")
        try:
            return saved.decode(bytes(content))
        except saved.UnreadableState as error:
            self._reader.refuse(f"opens with a file that {error}")

    def _is_before_export(self, record: Entry) -> bool:
        try:
            closes = _RECORDS.decode(record.body).events
        except e.UNREADABLE:
            return False
        return all(close.position <= self._reader.beginning.after for close in closes)

    def _note(self, close: Close, fault: str) -> None:
        self._findings.note("wrong_close", f"Close {close.number} {fault}.", close.position)
