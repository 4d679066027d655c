"""A bot for each game. It knows only what a player is sent: the view, with its `you.actions`."""

import random
from typing import Any

from service.demo.bots import red_carpet, red_dog

_BOTS = {"red_dog": red_dog.move, "red_carpet": red_carpet.move}

STACK_IN_BETS = 50


def choose(view: dict[str, Any], rng: random.Random) -> dict[str, Any] | None:
    """The action to send for this view, or None when there is nothing to do but wait."""
    you = view["you"]
    offers = {offer["type"]: offer for offer in you["actions"]} if you else {}
    if not offers or "withdraw" in offers:  # the bet is already down
        return None
    if "bet" in offers:
        action = _bet(offers["bet"], you["stack"], rng)
    else:
        action = _BOTS[view["game"]](view, offers, rng)
    return action | {"decision": offers[action["type"]]["decision"]}


def _bet(offer: dict[str, Any], stack: int, rng: random.Random) -> dict[str, Any]:
    """A small share of the stack, which leaves enough behind for a full raise."""
    most = max(offer["min"], min(offer["max"], stack // STACK_IN_BETS))
    amount = rng.randint(offer["min"], most)
    return {"type": "bet", "amount": amount, "client_seed": rng.randbytes(16).hex()}
