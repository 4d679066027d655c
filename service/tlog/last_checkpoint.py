"""The newest checkpoint that this machine has seen of each origin, kept outside Redis.

Otherwise whoever can write to Redis could change the log, delete the tree, and wait for a restart
to have a fork signed.
"""

from pathlib import Path

import structlog

from events.disk import write_private
from service.settings import SetupError
from service.tlog.checkpoint import Checkpoint, parse_checkpoint, read_checkpoint


class LastCheckpoint:
    """Keeps a file for each origin, so a restored copy never overwrites the original's.

    If the folder cannot be used, the checkpoint is kept for as long as the process runs.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_origin: dict[str, Checkpoint | None] = {}
        self._has_warned = False

    def load(self, origin: str) -> Checkpoint | None:
        if origin not in self._by_origin:
            self._by_origin[origin] = self._read(self._file(origin))
        return self._by_origin[origin]

    def save(self, note: str) -> None:
        checkpoint = parse_checkpoint(note)
        if checkpoint == self.load(checkpoint.origin):
            return
        self._by_origin[checkpoint.origin] = checkpoint
        try:
            write_private(self._file(checkpoint.origin), note.encode())
        except OSError as error:
            self._warn(error)

    def _read(self, file: Path) -> Checkpoint | None:
        try:
            return parse_checkpoint(read_checkpoint(file)) if file.exists() else None
        except (OSError, SetupError) as error:
            self._warn(error)
            return None

    def _file(self, origin: str) -> Path:
        return self._folder / f"{origin.rpartition('/')[2]}.checkpoint"

    def _warn(self, error: Exception) -> None:
        if not self._has_warned:
            log = structlog.get_logger(error=str(error))
            log.warning("The data folder's copy of the newest checkpoint cannot be used")
        self._has_warned = True
