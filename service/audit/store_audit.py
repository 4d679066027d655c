"""Reads a run of the log, and compares what the store holds with the auditor's own state."""

from collections.abc import Callable, Sequence

from events.progress import Progress
from events.read_models.models import ReadModels
from service.audit import store_checks
from service.audit.auditor import Auditor
from service.audit.checkpoint_checks import CheckpointChecks
from service.audit.closes.checks import CloseChecks
from service.audit.closes.reading import Closes
from service.audit.derived_state import DerivedStateChecks
from service.audit.index_checks import IndexChecks
from service.audit.model_checks import ModelChecks
from service.audit.rules.findings import Findings
from service.audit.second_pass import SecondPass, second_pass
from service.audit.second_process import SecondProcess
from service.audit.tlog_checks import TlogChecks
from service.commands.handler import CommandHandler
from service.signing.claims import Checkpoint


class StoreAudit:
    """Create it before reading the log's end, so that all it compares lies within the log.

    Its `findings` are kept apart from the auditor's, which depend on the commits alone.
    """

    def __init__(
        self,
        handler: CommandHandler,
        models: ReadModels,
        closes: Closes,
        auditor: Auditor,
        kept: Sequence[Checkpoint] = (),
        *,
        frozen: bool = True,
    ) -> None:
        """Unless the `models` are `frozen`, they may move on while they are compared."""
        self._log, self._auditor = handler.log, auditor
        self.findings = findings = Findings()
        self._derived_state = DerivedStateChecks(handler, auditor, findings)
        self.models = ModelChecks(models, auditor.expected, auditor.states, frozen)
        self.checkpoints = CheckpointChecks(self._log, closes.keys, kept, auditor, findings)
        self.closes = CloseChecks(closes, auditor, findings)
        self._tlog = TlogChecks(self._log, auditor.walk.start, findings)
        self._second_pass: Callable[[], SecondPass] | None = None
        self.position = auditor.walk.start

    def share_with(self, second: SecondProcess, end: int) -> None:
        """Starts the work that needs no auditor. Call it before reading a whole log, to `end`."""
        self.models.share_with(second)
        self._second_pass = second.start(second_pass, end, self._tlog.size)

    def read(self, until: int, progress: Progress) -> None:
        start = self._auditor.walk.start
        for page in store_checks.pages(self._log, until, self.findings, self.position):
            self._derived_state.prepare(page)
            for entry in page:
                self.checkpoints.reach(entry.position - 1)
                self.models.reach(entry.position)
                commit = self._auditor.step(entry)
                self._derived_state.step(entry, commit)
                self.closes.step(entry.position)
                if not self._second_pass:
                    self._tlog.step(entry)
            progress(page[-1].position - start, until - start)
        self.position = until

    def finish(self) -> None:
        """Ends an audit that has read to the log's end."""
        walk, end = self._auditor.walk, self.position
        self.models.finish(end)
        self.checkpoints.finish(end)
        self.closes.finish(end)
        shared = self._second_pass() if self._second_pass else None
        self._tlog.finish(shared.root if shared else None)
        store_checks.check_end(self._log, end, self.findings)
        sound = shared.sound_indexes if shared else {}
        indexes = IndexChecks(self._log, walk, end, self.findings, sound)
        if walk.start:
            indexes.check_touched()
        else:
            indexes.check_all()
        self._derived_state.finish()
        walk.finish(end)  # last, since it forgets the tables

    def stop(self) -> None:
        """Ends an audit at a close, short of the log's end."""
        walk, end = self._auditor.walk, self.position
        self.models.stop(end)
        walk.reach(end)
        self.checkpoints.reach(end)
        self.closes.step(end)
        IndexChecks(self._log, walk, end, self.findings, {}).check_touched()
        self._derived_state.stop()

    def note_model_differences(self) -> None:
        for difference in self.models.differences:
            self.findings.note("wrong_read_model", difference)
