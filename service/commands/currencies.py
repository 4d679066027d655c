"""ISO 4217 currencies are known. An operator declares any other, once and for good."""

from collections.abc import Sequence

import iso4217
from msgspec import Struct

from casino.event import Event
from casino.refusals import Reason, Refusal
from events.kind import Kind
from service.commands.request import Outcome, Request
from service.commands.runner import Runner, Work

MAX_DECLARED = 200
ISO_DECIMALS: dict[str, int] = {
    currency.code: currency.exponent
    for currency in iso4217.Currency
    if currency.exponent is not None
}

UNKNOWN_CURRENCY = Reason("unknown_currency", "The currency is neither ISO 4217 nor declared.")
CURRENCY_EXISTS = Reason("currency_exists", "The currency exists, with other decimals.")
TOO_MANY_CURRENCIES = Reason("too_many_currencies", f"Up to {MAX_DECLARED} can be declared.")


class CurrencyDeclared(Event, frozen=True, tag="currency.declared/1"):
    code: str
    decimals: int


class Declared(Struct, frozen=True):
    decimals: dict[str, int] = {}


class Currencies(Kind[Declared, CurrencyDeclared]):
    prefix = "currencies"
    state_type = Declared

    def fold(
        self, state: Declared | None, events: Sequence[CurrencyDeclared], version: int, time: int
    ) -> Declared:
        return Declared((state or Declared()).decimals | {e.code: e.decimals for e in events})


CURRENCIES = Currencies([CurrencyDeclared])
ALL = "all"


def declared(work: Work) -> dict[str, int]:
    return (work.state(CURRENCIES, ALL) or Declared()).decimals


def known(work: Work) -> dict[str, int]:
    """A declared currency keeps its decimals even if ISO later takes its code."""
    return ISO_DECIMALS | declared(work)


def decimals_of(work: Work, code: str) -> int:
    decimals = declared(work).get(code, ISO_DECIMALS.get(code))
    if decimals is None:
        detail = f"{code} is not an ISO 4217 currency. Declare it with POST /v1/currencies."
        raise Refusal(UNKNOWN_CURRENCY, detail, pointer="/currency")
    return decimals


def declare(runner: Runner, request: Request, code: str, decimals: int) -> bool:
    """False if the currency already exists with these decimals."""

    def decide(work: Work) -> Outcome:
        existing = known(work).get(code)
        if existing is None:
            if len(declared(work)) >= MAX_DECLARED:
                raise Refusal(TOO_MANY_CURRENCIES)
            work.emit(CURRENCIES, ALL, [CurrencyDeclared(code, decimals)])
        elif existing != decimals:
            raise Refusal(CURRENCY_EXISTS, f"{code} already has {existing} decimals.")
        return work.outcome(CURRENCIES, ALL)

    return runner.run(request, "declare_currency", CURRENCIES.stream(ALL), decide).outcome.changed
