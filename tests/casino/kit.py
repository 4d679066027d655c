"""A table without a store, for any game. Every commit is checked against what must always hold."""

import hashlib
import itertools
from collections import Counter
from functools import cache, reduce
from operator import or_
from unittest.mock import patch

import msgspec
from msgspec import Struct

from casino import postings
from casino.event import SPECTATOR, Viewer, name_of, show
from casino.games import GAMES
from casino.refusals import Refusal
from casino.shuffle import Draws, SealedSeed
from casino.table import commands
from casino.table.decide import create, decide, due
from casino.table.events import TABLE_EVENTS, TableCreated
from casino.table.evolve import created, evolve
from casino.table.play import Play
from casino.table.state import Table
from casino.table.view import view
from casino.times import Stamp

START = 1_767_225_600_000  # 2026-01-01T00:00:00.000Z


class SeededEntropy:
    """A different seed for every round, the same on every run. `pinned` is every round's seed."""

    def __init__(self, seed=0, pinned=None):
        self._nonces = (f"{seed}-{count}" for count in itertools.count())
        self._pinned = bytes.fromhex(pinned) if isinstance(pinned, str) else pinned

    def seal(self):
        return SealedSeed("test", next(self._nonces))

    def open(self, sealed):
        return self._pinned or hashlib.sha256(sealed.nonce.encode()).digest()


class RiggedDraws:
    """The given cards lie on top, and the rest follow in pack order."""

    def __init__(self, cards=(), lot=0):
        self._cards, self._lot = cards, lot

    def below(self, bound):
        assert self._lot < bound
        return self._lot

    def shuffle(self, pack, count):
        rest = list(pack)
        for card in self._cards:
            rest.remove(card)
        return (*self._cards, *rest)[:count]


class Commit(Struct, frozen=True):
    at: Stamp
    events: list
    table: Table  # after the events


class PureTable:
    """`game` is a name or a `Game`. A viewer is a player's id, a `Viewer`, or None: a spectator."""

    def __init__(self, game, *, id="main", stacks=None, seed=0, server_seed=None, **settings):
        self.game = GAMES[game] if isinstance(game, str) else game
        self.entropy = SeededEntropy(seed, server_seed)
        self.now, self.version = START, 0
        self.state = None
        self.commits = []
        self.balances = Counter()  # by account; a wallet starts at zero, so it holds the net gain
        self._rigged = {}
        self._commit(create(self.game, id, "EUR", 2, settings, self._next_stamp(), self.entropy))
        for player, amount in (stacks or {}).items():
            self.buy_in(player, amount)

    # Chance

    def rig(self, cards, *, hand=1, round=None):
        """Put `cards` on top for one hand of the open round. Other hands are really shuffled."""
        cards = cards.split() if isinstance(cards, str) else cards
        self._rigged[round or self.number, hand] = RiggedDraws(cards)

    def rig_lot(self, index, *, round=None):
        """Fix the draw for the first dealer, counted among the players from 0."""
        self._rigged[round or self.number, 0] = RiggedDraws(lot=index)

    # Commands. Each gives the events of its own commit, or raises `Refusal`.

    def send(self, command):
        if self.is_due:
            self.tick()
        return self._decide(command)

    def tick(self):
        return self._decide(commands.Tick())

    def buy_in(self, player, amount, seat=None, name=None):
        return self.send(commands.BuyIn(player, amount, seat, name))

    def cash_out(self, player, by="player"):
        return self.send(commands.CashOut(player, by))

    def play(self, player, *actions, round=None):
        """All the actions are aimed at one round: by default, the latest when they are sent."""
        number = self.number if round is None else round
        sent = [self.send(commands.Act(player, number, action)) for action in actions]
        return [event for events in sent for event in events]

    def change(self, status=None, **settings):
        return self.send(commands.Change("pit-boss", status, settings))

    def void(self, reason="A misdeal.", *, round=None, reveal=True):
        number = self.number if round is None else round
        return self.send(commands.Void(number, reason, "pit-boss", reveal))

    # Time

    @property
    def due(self):
        return due(self.state)

    @property
    def is_due(self):
        return self.due is not None and self.due <= self.now

    def wait(self, ms):
        """Let time pass with the timers running. Without them, add to `now`."""
        until, events = self.now + ms, []
        while self.due is not None and self.due <= until:
            events += self.expire()
        self.now = until
        return events

    def expire(self):
        """Go to the next due moment and fire it."""
        self.now = max(self.now, self.due)
        events = self.tick()
        assert events, "a due moment that changes nothing would fire for ever"
        return events

    # Looking

    @property
    def round(self):
        return self.state.round

    @property
    def number(self):
        return self.state.rounds_opened

    @property
    def house(self):
        return self.balances[postings.house(self.state.id)]

    def stack(self, player):
        return self.state.seat_of(player).stack

    def wallet(self, player):
        return self.balances[postings.wallet(player)]

    def events(self, kind=object):
        return [e for commit in self.commits for e in commit.events if isinstance(e, kind)]

    def view(self, viewer=None):
        at = Stamp(self.version, self.now)
        return _as_json(view(self.game, self.state, _viewer(viewer), at))

    def offers(self, player):
        """The seat's listed actions, by type."""
        return {offer["type"]: offer for offer in self.view(player)["you"]["actions"]}

    def shown(self, viewer=None, events=None):
        """The given events, or all so far, as the viewer is shown them."""
        return _as_json(
            [
                {"type": name_of(type(e)), "round": e.round, "data": show(e, _viewer(viewer))}
                for e in (self.events() if events is None else events)
            ]
        )

    def _next_stamp(self):
        return Stamp(self.version + 1, self.now)

    def _decide(self, command):
        shuffled = Play.draws

        def draws(play: Play, hand: int) -> Draws:
            return self._rigged.get((play.round.number, hand)) or shuffled(play, hand)

        with patch.object(Play, "draws", draws):
            play = decide(self.game, self.state, command, self._next_stamp(), self.entropy)
        return self._commit(play)

    def _commit(self, play):
        if not play.events:
            assert play.table == self.state
            return []
        self._check_replay(play)
        self.state, self.version = play.table, play.at.version
        self.commits.append(Commit(play.at, play.events, play.table))
        self._check_chips(play.events)
        return play.events

    def _check_replay(self, play):
        read_events, read_table = _decoders(type(self.game))
        table = self.state
        for event in read_events(msgspec.json.encode(play.events)):
            if isinstance(event, TableCreated):
                table = created(self.game, event)
            else:
                table = evolve(self.game, table, event, play.at)
        assert table == play.table, "the stored events must give the same table"
        assert read_table(msgspec.json.encode(table)) == table, "a snapshot must read back"

    def _check_chips(self, events):
        table = self.state
        for posting in (p for event in events for p in getattr(event, "postings", ())):
            assert posting.amount > 0
            assert posting.currency == table.currency
            self.balances[posting.source] -= posting.amount
            self.balances[posting.target] += posting.amount
            if posting.source.startswith(("stack:", "stake:")):
                assert self.balances[posting.source] >= 0, f"{posting.source} is overdrawn"
        bets = table.round.bets.values() if table.round else ()
        held = {postings.stack(table.id, s.player): s.stack for s in table.seats.values()}
        held |= {postings.stake(table.id, bet.player): bet.staked for bet in bets}
        posted = {a: n for a, n in self.balances.items() if a.startswith(("stack:", "stake:"))}
        assert Counter(held) == Counter(posted), "the chips on the table must be those posted"


def refusal(call, *args, **kwargs):
    """The code with which the call is refused."""
    try:
        call(*args, **kwargs)
    except Refusal as refused:
        return refused.code
    raise AssertionError("it was not refused")


def names(events):
    return [name_of(type(event)) for event in events]


def _viewer(viewer):
    return Viewer(viewer) if isinstance(viewer, str) else viewer or SPECTATOR


def _as_json(value):
    return msgspec.json.decode(msgspec.json.encode(value))


@cache
def _decoders(game):
    events = msgspec.json.Decoder(list[reduce(or_, TABLE_EVENTS + game.events)])
    return events.decode, msgspec.json.Decoder(Table[game.settings, game.play]).decode
