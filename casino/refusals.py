"""Why a command is refused."""

from typing import Any

from msgspec import Struct


class Reason(Struct, frozen=True):
    """A stable code, with what it means. A `retryable` one ends by itself, so ask again later."""

    code: str
    text: str
    retryable: bool = False


class Refusal(Exception):
    """`pointer` names the request's bad value, where a value and not the state is at fault.

    `facts` are the amounts and times in `detail`, for a front end that has words of its own.
    """

    def __init__(
        self, reason: Reason, detail: str | None = None, pointer: str | None = None, **facts: Any
    ):
        self.reason = reason
        self.detail = detail or reason.text
        self.pointer = pointer
        self.facts = facts
        super().__init__(self.detail)

    @property
    def code(self) -> str:
        return self.reason.code


INVALID_VALUE = Reason("invalid_value", "A value in the request is not allowed.")
INSUFFICIENT_FUNDS = Reason("insufficient_funds", "There is not enough money for that.")
