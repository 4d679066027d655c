"""Best play: raise in full exactly when this table's shoe and pay table favour the spread."""

import random
from typing import Any

from casino.red_dog.edge import spreads_worth_raising
from casino.red_dog.payouts import PayTable


def move(view: dict[str, Any], offers: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    settings = view["settings"]
    worth_raising = spreads_worth_raising(settings["decks"], PayTable(**settings["pay_table"]))
    if view["round"]["spread"] in worth_raising:
        return {"type": "raise", "amount": offers["raise"]["max"]}
    return {"type": "stand"}
