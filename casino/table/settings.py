"""The settings that every table has. Each game adds its own."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from casino.postings import MAX_AMOUNT, Amount
from casino.refusals import INVALID_VALUE, Refusal
from casino.times import Duration


class TableSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    seats: int
    min_buy_in: Annotated[Amount, Meta(description="The least for one buy-in.")] = 1
    max_buy_in: Annotated[Amount, Meta(description="The most for one buy-in.")] = MAX_AMOUNT
    betting_ms: Annotated[
        Duration, Meta(description="The betting window. It runs while there are enough bets.")
    ] = 15_000
    betting_wait_ms: Annotated[
        Duration, Meta(description="A bet that finds no opponent for this long is returned.")
    ] = 120_000
    decision_ms: Annotated[Duration, Meta(description="The time for one decision.")] = 15_000
    deal_when_all_bet: Annotated[
        bool, Meta(description="Start at once when every seated player has bet.")
    ] = True
    idle_ms: Annotated[
        Duration, Meta(description="A seat with no stake for this long is cashed out.")
    ] = 600_000

    def check(self) -> None:
        """Refuse values that are each allowed, but not together."""
        if self.min_buy_in > self.max_buy_in:
            raise bad_setting("min_buy_in", f"Must not exceed max_buy_in ({self.max_buy_in}).")


S = TypeVar("S", bound=TableSettings)


def bad_setting(name: str, detail: str) -> Refusal:
    return Refusal(INVALID_VALUE, detail, pointer=f"/settings/{name}")


def amended(settings: S, changes: Mapping[str, Any]) -> S:
    """What is not named stays as it is, inside a nested setting too."""
    merged = msgspec.to_builtins(settings)
    for name, value in changes.items():
        nested = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = merged[name] | value if nested else value
    try:
        result = msgspec.convert(merged, type(settings))
    except msgspec.ValidationError as error:
        raise Refusal(INVALID_VALUE, str(error), pointer="/settings") from error
    result.check()
    return result
