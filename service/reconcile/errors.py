"""The error for a file that cannot be read, and quoting the file's text in messages."""

from service.settings import SetupError

MAX_ECHO = 64


class Unreadable(SetupError):
    """The file cannot be read without guessing."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause if line is None else f"Line {line}: {cause}")


def quoted(text: str) -> str:
    """Quotes text from the file for a message: escaped for a terminal, and cut short."""
    return repr(text if len(text) <= MAX_ECHO else text[:MAX_ECHO] + "…")
