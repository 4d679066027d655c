"""Shown events (`{type, time, round, data}`) as sentences.

It only words what the events say. It knows no rules and no store, so a verifier can use it.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from service.text.printing import major_units, printable

Facts = Mapping[str, Any]

_BY = {"timeout": " (by timeout)", "rule": " (by rule)", "operator": " (by the operator)"}


class Story:
    """`names` are nicknames or player ids by seat. Seats taken along the way are added."""

    def __init__(
        self, currency: str, decimals: int, names: Mapping[int, str] | None = None
    ) -> None:
        self.currency, self.decimals, self.names = currency, decimals, dict(names or {})

    def sentence(self, event: Any) -> str:
        """One line for one event, given as a mapping or a struct."""
        shown = msgspec.to_builtins(event)
        kind, facts = shown["type"], {"round": shown["round"], **shown["data"]}
        if kind == "seat.taken":
            self.names[facts["seat"]] = facts["name"]
        if kind not in TOLD:
            return printable(f"{kind}: {json.dumps(shown['data'], ensure_ascii=False)}")
        return printable(f"{TOLD[kind](self, facts)}{_BY.get(facts.get('by', ''), '')}.")

    def money(self, amount: int) -> str:
        return f"{major_units(amount, self.decimals)} {self.currency}"

    def seat(self, number: int) -> str:
        name = self.names.get(number)
        return f"Seat {number}" if name is None else f"Seat {number} ({name})"


def _cards(facts: Facts) -> str:
    return " ".join(facts["cards"])


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


def _seed(facts: Facts) -> str:
    return f". The server seed was {facts['server_seed']}" if facts.get("server_seed") else ""


def _opened(_: Story, facts: Facts) -> str:
    sealed = f", with commitment {facts['commitment']}" if facts.get("commitment") else ""
    return f"Round {facts['round']} opens{sealed}"


def _timed(_: Story, facts: Facts) -> str:
    if facts["deadline"]:
        return f"Betting will close at {facts['deadline']}"
    if facts["waiting_until"]:
        return f"Betting waits for an opponent until {facts['waiting_until']}"
    return "The betting clock stops"


def _closed(_: Story, facts: Facts) -> str:
    seeds = ", ".join(seed for seed in facts["client_seeds"] if seed)
    return "Betting closes" + (f", with client seeds {seeds}" if seeds else "")


def _dealt(_: Story, facts: Facts) -> str:
    first, count = facts["position"], len(facts["cards"])
    places = " and ".join(str(place) for place in range(first, first + count))
    return f"{'Card' if count == 1 else 'Cards'} {places}: {_cards(facts)}"


def _paid(story: Story, facts: Facts) -> str:
    verb = {"win": "wins", "loss": "loses", "push": "pushes"}.get(facts["outcome"], "is paid")
    staked, returned = story.money(facts["staked"]), story.money(facts["returned"])
    return f"{story.seat(facts['seat'])} {verb}: {staked} staked, {returned} returned"


def _voided(_: Story, facts: Facts) -> str:
    return f'Round {facts["round"]} is voided by {facts["author"]}: "{facts["reason"]}"' + _seed(
        facts
    )


def _shown(story: Story, facts: Facts) -> str:
    hands = (
        f"{story.seat(hand['seat'])} shows {_cards(hand)}, "
        f"{hand['combination'].replace('_', ' ')}, for {_count(hand['points'], 'point')}"
        for hand in facts["shown"]
    )
    return f"Hand {facts['hand']} ends. {'. '.join(hands)}"


def _hidden(facts: Facts) -> str:
    return f": {_cards(facts)}" if "cards" in facts else ""


def _does(words: str) -> Callable[[Story, Facts], str]:
    """A seat's move. `words` may name the event's fields, and `{money}` for its amount."""

    def tell(story: Story, facts: Facts) -> str:
        money = story.money(facts["amount"]) if "amount" in facts else ""
        return f"{story.seat(facts['seat'])} {words.format_map({**facts, 'money': money})}"

    return tell


def _says(words: str) -> Callable[[Story, Facts], str]:
    return lambda _, facts: words.format_map(facts)


TOLD: dict[str, Callable[[Story, Facts], str]] = {
    "table.created": _says("Table {id} is created, for {game} in {currency}"),
    "table.change_scheduled": _says("New terms wait for the round's end, with the table {status}"),
    "table.changed": _says("New terms take effect, with the table {status}"),
    "seat.taken": _does("sits down"),
    "seat.bought_in": _does("buys in for {money}"),
    "seat.leaving": _does("will leave when the round ends"),
    "seat.cashed_out": _does("cashes out {money}"),
    "seat.away": _does("is away, and takes the default moves"),
    "seat.resumed": _does("is back"),
    "round.opened": _opened,
    "bet.placed": _does("bets {money}"),
    "bet.withdrawn": _does("takes back the bet of {money}"),
    "bet.raised": _does("raises by {money}"),
    "bet.stood": _does("stands"),
    "bet.refunded": _does("is refunded {money}"),
    "betting.timed": _timed,
    "betting.closed": _closed,
    "phase.started": _says("The {phase} phase starts, with its deadline at {deadline}"),
    "cards.dealt": _dealt,
    "payout.made": _paid,
    "round.settled": lambda _, f: f"Round {f['round']} is settled{_seed(f)}",
    "round.voided": _voided,
    "hand.started": lambda s, f: (
        f"Hand {f['hand']} starts, with {_count(f['points'], 'bidding point')} each. "
        f"{s.seat(f['dealer'])} deals"
    ),
    "hand.scheduled": _says("Nobody is present, so hand {hand} is due at {deadline}"),
    "hand.shown": _shown,
    "cards.received": lambda s, f: (
        f"{s.seat(f['seat'])} {'is dealt' if f['source'] == 'deal' else 'fills up with'} "
        f"{_count(f['count'], 'card')} face down{_hidden(f)}"
    ),
    "cards.selected": lambda s, f: f"{s.seat(f['seat'])} selects four cards{_hidden(f)}",
    "lot.shown": lambda _, f: f"The lot is {_cards(f)}",
    "lot.sold": lambda s, f: (
        f"{s.seat(f['seat'])} buys {_cards(f)} for {_count(f['points'], 'point')}"
    ),
    "lot.unsold": lambda _, f: f"Nobody buys {_cards(f)}",
    "turn.started": _does("may bid {min} to {max}, or pass, until {deadline}"),
    "bid.placed": _does("bids {points}"),
    "bid.passed": _does("passes"),
}
