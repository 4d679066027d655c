"""Sends checkpoints to a witness, and saves its cosignatures. Any number of processes may do so."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus

import structlog
from msgspec.structs import replace

from service.settings import SetupError
from service.tlog.checkpoint import Checkpoint, checkpoint_in, parse_checkpoint
from service.tlog.cosignature import verify_cosignature
from service.tlog.errors import Malformed, NotVerified
from service.tlog.fields import parse_size
from service.tlog.log import TransparencyLog
from service.tlog.note import Note, Signature, parse_note
from service.tlog.policy import Witness
from service.tlog.tree_store import WitnessRecord, WitnessState
from service.witnesses.client import Response, Unreachable, WitnessClient

POLL_S = 0.1
FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 30.0
MAX_CONFLICTS = 3  # in one step; more than one only if other workers get in between

_REFUSALS: dict[int, str] = {
    HTTPStatus.FORBIDDEN: "It does not trust the log's key. Give it the one at /tlog/key.",
    HTTPStatus.NOT_FOUND: "It does not know the log's origin. Give it the key at /tlog/key.",
}


class _Failure(Exception):
    def __init__(self, state: WitnessState, error: str) -> None:
        self.state, self.error = state, error


class WitnessUpdater:
    """Keeps one witness up to date."""

    def __init__(self, tlog: TransparencyLog, witness: Witness, witnesses: int) -> None:
        self.witness, self._tlog, self._witnesses = witness, tlog, witnesses
        self._pause_s = FIRST_PAUSE_S
        try:
            self.client = WitnessClient(witness.url or "")
        except ValueError as error:
            raise SetupError(
                f"REDFELT_WITNESS_POLICY has no usable URL for the witness {witness.name}. {error}"
            ) from None

    def step(self) -> float:
        """Sends the next checkpoint, if there is one. Returns the seconds to wait afterwards."""
        saved = self._tlog.state.load()
        record = self._tlog.state.witness(self.witness.key)
        notes = [parse_note(note) for note in (saved.common, saved.checkpoint) if note]
        unsent = (note for note in notes if record.size < checkpoint_in(note).size <= saved.size)
        if (note := next(unsent, None)) is None:
            return POLL_S
        try:
            self._save_cosignature(*self._ask(note, record.size))
        except _Failure as failure:
            self._save_failure(checkpoint_in(note), record, failure)
            pause_s, self._pause_s = self._pause_s, min(2 * self._pause_s, LONGEST_PAUSE_S)
            return pause_s
        if record.error:
            structlog.get_logger().info("A witness cosigns again", witness=self.witness.name)
        self._pause_s = FIRST_PAUSE_S
        return 0

    def _ask(self, note: Note, old_size: int) -> tuple[Note, Signature, int]:
        """Returns the checkpoint that the witness cosigned, the cosignature, and its time."""
        for _ in range(MAX_CONFLICTS):
            size = checkpoint_in(note).size
            proof = self._tlog.consistency_proof(old_size, size)
            try:
                response = self.client.add_checkpoint(old_size, proof, str(note))
            except Unreachable as error:
                raise _Failure("unreachable", str(error)) from None
            if response.status != HTTPStatus.CONFLICT:
                return note, *self._cosignature_in(response, note)
            their_size = _size_in(response)
            if their_size == old_size == size:  # how version 1.0 of the protocol says 422
                raise _Failure("fork", f"It has cosigned another tree of {size:,} commits.")
            if their_size > size:
                note = self._newest_covering(their_size, checkpoint_in(note).origin)
            old_size = their_size
        raise _Failure("unreachable", "It answered 409 again and again.")

    def _newest_covering(self, size: int, origin: str) -> Note:
        """Returns the newest checkpoint, for a witness that has already cosigned `size` commits.

        Another worker may have sent it that one. If ours is smaller, the witness has seen a fork.
        """
        newest = self._tlog.state.load().checkpoint
        if newest and (found := parse_checkpoint(newest)).origin == origin and found.size >= size:
            return parse_note(newest)
        raise _Failure("fork", f"It has cosigned {size:,} commits, more than this log has.")

    def _cosignature_in(self, response: Response, note: Note) -> tuple[Signature, int]:
        status, key = response.status, self.witness.key
        if status == HTTPStatus.UNPROCESSABLE_ENTITY:
            raise _Failure("fork", "The checkpoint does not extend the last that it cosigned.")
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            raise _Failure("unreachable", f"It answered {status}.")
        if status != HTTPStatus.OK:
            raise _Failure("refused", f"It answered {status}. {_REFUSALS.get(status, '')}".strip())
        try:
            for signature in parse_note(f"{note.text}\n{response.text}").signatures_by(key):
                return signature, verify_cosignature(note, signature, key)
        except (Malformed, NotVerified):
            pass
        raise _Failure("refused", "It sent no valid cosignature with the key in the policy.")

    def _save_cosignature(self, note: Note, signature: Signature, time: int) -> None:
        state, checkpoint = self._tlog.state, checkpoint_in(note)
        record = WitnessRecord(checkpoint.size, time, "ok")
        key, line = self.witness.key, signature.line
        state.save_witness(checkpoint.origin, key, record, line, self._witnesses)
        # Read after the write, so that of two witnesses that answer together one sees both.
        cosigned = state.with_cosignatures(str(note))
        if self._tlog.has_quorum(cosigned):
            state.save_witnessed(checkpoint, cosigned)

    def _save_failure(self, sent: Checkpoint, before: WitnessRecord, failure: _Failure) -> None:
        """Records and logs a failure, unless a fork is on record, which it must not hide."""
        record = replace(before, state=failure.state, error=failure.error)
        if record == before or before.state == "fork":
            return
        if self._tlog.is_superseded(sent.origin):
            return  # after a loss the witness is rightly ahead, and the next origin starts afresh
        self._tlog.state.save_witness(sent.origin, self.witness.key, record, "", self._witnesses)
        log = structlog.get_logger(witness=self.witness.name, error=failure.error)
        if failure.state == "fork":
            log.error("A witness has seen another history", origin=sent.origin, size=sent.size)
        else:
            log.warning("A witness did not cosign")


def witness_updaters(tlog: TransparencyLog) -> list[WitnessUpdater]:
    """Returns one for each witness of the policy. Raises `SetupError` if that is not usable."""
    witnesses = tlog.policy.witnesses if tlog.policy else ()
    return [WitnessUpdater(tlog, witness, len(witnesses)) for witness in witnesses]


def cosign_now(tlog: TransparencyLog) -> None:
    """Brings every witness up to the newest checkpoint, but for those that fail."""

    def catch_up(updater: WitnessUpdater) -> None:
        with closing(updater.client):
            updater.step()  # with the common checkpoint, unless it has that
            if tlog.state.witness(updater.witness.key).state == "ok":
                updater.step()

    if updaters := witness_updaters(tlog):
        with ThreadPoolExecutor(len(updaters)) as threads:
            list(threads.map(catch_up, updaters))


def _size_in(response: Response) -> int:
    try:
        return parse_size(response.text.removesuffix("\n"), "Its size")
    except Malformed:
        raise _Failure("refused", "It answered 409 without its size.") from None
