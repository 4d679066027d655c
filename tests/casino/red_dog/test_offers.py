"""On random walks, the view's list of actions and the decisions agree in every state."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from casino.refusals import Refusal
from casino.table.actions import type_of
from casino.table.commands import Act
from casino.table.decide import decide
from casino.times import Stamp
from tests.casino.red_dog.kit import Bet, LetStand, Raise, Stand, Withdraw, red_dog

PLAYERS = ["ann", "bob", "cy"]
KINDS = {type_of(kind): kind for kind in (Bet, Withdraw, LetStand, Raise, Stand)}


def is_accepted(table, player, action):
    command, at = Act(player, table.number, action), Stamp(table.version + 1, table.now)
    try:
        return bool(decide(table.game, table.state, command, at, table.entropy).events)
    except Refusal:
        return False


def candidates(offers):
    """Every kind of action, on and just past the bounds, with whether it is listed."""
    for name, kind in KINDS.items():
        offer = offers.get(name)
        takes_amount = kind in (Bet, Raise)
        if offer is None:
            for values in [(1,), (5,), (40,)] if takes_amount else [()]:
                yield kind(*values), False
            continue
        decision = offer["decision"]
        for values in [(offer["min"],), (offer["max"],)] if takes_amount else [()]:
            yield kind(*values, decision=decision), True
            yield kind(*values, decision=decision - 1), False
        if takes_amount:
            yield kind(offer["min"] - 1), False
            yield kind(offer["max"] + 1), False


def disturb(table, chance):
    player = chance.choice(PLAYERS)
    moves = [
        (6, lambda: table.buy_in(player, chance.randint(1, 60))),
        (2, lambda: table.cash_out(player)),
        (3, lambda: table.wait(chance.choice([1, 15_000, 40_000]))),
        (8, lambda: table.enter(chance.choice("4569K") + chance.choice("cd"))),
        (1, lambda: table.void()),
        (1, lambda: table.change(chance.choice(["paused", "closed", "open"]))),
        (1, lambda: table.change(min_bet=chance.randint(1, 10), seats=chance.randint(2, 3))),
        (10 * (table.state.status != "open"), lambda: table.change("open")),
    ]
    weights, calls = zip(*moves, strict=True)
    with suppress(Refusal):
        chance.choices(calls, weights)[0]()


@pytest.mark.parametrize("dealing", ["shuffled", "croupier"])
@pytest.mark.parametrize("seed", range(4))
def test_every_listed_action_is_accepted_and_every_other_refused(dealing, seed):
    chance, seen = random.Random(seed), Counter()
    table = red_dog(None, {}, seed=seed, dealing=dealing, decks=1, max_bet=40, idle_ms=60_000)
    for _ in range(500):
        legal = []
        for player in PLAYERS:
            offers = table.offers(player) if table.state.seat_of(player) else {}
            seen.update(offers.keys())
            for action, listed in candidates(offers):
                assert is_accepted(table, player, action) == listed, (player, action)
                legal += [(player, action)] * listed
        if legal and chance.random() < 0.6:
            table.play(*chance.choice(legal))
        else:
            disturb(table, chance)
    assert seen.keys() == KINDS.keys()

    table.change("closed")
    table.wait(10**6)
    assert table.state.seats == {}
    assert sum(map(table.wallet, PLAYERS)) == -table.house
