"""The play-money tables of `redfelt up --demo`."""

from typing import Annotated, Any

from msgspec import Meta

from casino.refusals import Refusal
from casino.table.reasons import TABLE_EXISTS
from service.commands import currencies, tables
from service.commands.request import SYSTEM, Request
from service.house import House
from service.settings import Settings

CURRENCY = "FUN"

# Two minutes leave time to paste the next curl line.
TABLES: dict[str, tuple[str, dict[str, Any]]] = {
    "main": ("red_dog", {"decision_ms": 120_000}),
    "salon": ("red_carpet", {}),
}


class DemoSettings(Settings, frozen=True):
    demo: Annotated[bool, Meta(description="Open play-money tables under `redfelt up`.")] = False


def open_demo_tables(house: House) -> list[str]:
    currencies.declare(house.runner, Request(SYSTEM), CURRENCY, decimals=0)
    for id, (game, settings) in TABLES.items():
        try:
            tables.create(house.runner, Request(SYSTEM), id, game, CURRENCY, settings)
        except Refusal as refusal:
            if refusal.reason != TABLE_EXISTS:
                raise
    return list(TABLES)
