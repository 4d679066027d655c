"""The result of an attempt to deliver a message."""

from http import HTTPStatus

from msgspec import Struct

_UNAVAILABLE = {408, 410, 429, 502, 503, 504}


class Reply(Struct, frozen=True):
    """`status` is None without a response. No body is ever kept."""

    status: int | None
    detail: str
    retry_after_ms: int = 0

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def unavailable(self) -> bool:
        """Whether the failure is the endpoint's, and says nothing about the message."""
        return self.status is None or self.status in _UNAVAILABLE

    @property
    def gone(self) -> bool:
        return self.status == HTTPStatus.GONE
