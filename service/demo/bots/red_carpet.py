"""Sensible play: pay more for lots that build towards a big combination, and show the best four."""

import random
from collections.abc import Sequence
from typing import Any

from casino.cards import Card, rank
from casino.red_carpet.scoring import CARD_POINTS, HAND_SIZE, PACK, SHOWN_SIZE, best_four, score
from casino.red_carpet.state import LOT_SIZE


def _goals() -> list[tuple[frozenset[Card], int]]:
    """The fours that score most: of a kind, in a suited run, and the Red Carpet."""
    fours = [tuple(card for card in PACK if rank(card) == each) for each in CARD_POINTS]
    fours += [PACK[low : low + SHOWN_SIZE] for low, card in enumerate(PACK) if card[0] in "789TJ"]
    fours.append(("7d", "Ad", "7h", "Ah"))
    return [(frozenset(four), score(four, "red_aces_and_sevens").points) for four in fours]


_GOALS = _goals()


def move(view: dict[str, Any], offers: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    held = view["you"]["cards"]
    if "resume" in offers:
        return {"type": "resume"}
    if "select" in offers:
        best = best_four(held, view["settings"]["red_carpet"])
        return {"type": "select", "cards": list(best.cards)}
    least, points = offers["bid"]["min"], offers["bid"]["max"]
    limit = _worth(view["round"]["lot"]["cards"], held, points)
    if limit < least:
        return {"type": "pass"}
    return {"type": "bid", "points": rng.randint(least, (least + limit) // 2)}


def _worth(lot: Sequence[Card], held: Sequence[Card], points: int) -> int:
    """Nothing for a lot that adds little; else a share of the points that grows with its use."""
    growth = _promise([*held, *lot]) / _promise(held)
    # Any two cards add more to a short hand than to a long one.
    usual = ((len(held) + LOT_SIZE) / len(held)) ** 1.5
    if growth < usual:
        return 0
    lots_to_buy = (HAND_SIZE - len(held)) // LOT_SIZE
    return min(points, max(1, round(points / lots_to_buy * growth / usual)))


def _promise(cards: Sequence[Card]) -> int:
    """A goal that is nearly made counts for far more than one just begun."""
    return sum(points * len(goal.intersection(cards)) ** 3 for goal, points in _GOALS)
