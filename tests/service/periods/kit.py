"""Seeded days of play with closes among them, and ways to work with and without the closes."""

import json
import random
from contextlib import contextmanager

import pytest

from casino.player.periods import PERIODS
from casino.times import DAY_MS
from service.audit.closes import reading
from service.audit.closes.reading import Closes
from service.closes.making import close_now, make_due_closes
from service.commands import currencies, protection, wallets
from service.commands.request import Request, new_id
from service.reports import periods
from service.reports.aggregates import Report, ReportSpec
from service.reports.content import ReportContent
from service.reports.formats import as_json
from service.reports.generation import KINDS
from service.reports.source import Source
from service.storage.clock_recovery import recover_clock
from tests.service.audit.forgery import commits_of, launched
from tests.service.audit.games import OPERATOR, Mayhem
from tests.service.audit.test_operator_wallet import WalletMayhem

ZONES = ("UTC", "Europe/Malta", "Asia/Kathmandu", "America/Santiago", "Pacific/Kiritimati")
GAMES = ("red_dog", "red_carpet")
# These say how much was read, so they differ by design.
ABOUT_THE_RUN = ("from_position", "to_position", "commits_checked", "checkpoints_matched")
DERIVED = ("wrong_snapshot", "wrong_read_model")


def close(casino, zone="UTC"):
    house = casino.house
    return close_now(house.handler, house.recovery.loss_detector, house.keyring, zone)


def close_ended_days(casino, zone="UTC"):
    house = casino.house
    return list(make_due_closes(house.handler, house.recovery.loss_detector, house.keyring, zone))


def closes_of(casino):
    """Oldest first."""
    return list(Closes(casino.house.log, casino.house.keyring).newest_first())[::-1]


@contextmanager
def without_closes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "version_of", lambda head: 0)
        yield


def report(casino, spec):
    """A report's result, with the lists of any signed file. It adds nothing to the log."""
    house = casino.house
    house.projector.caught_up()
    with ReportContent(Report("id", spec, 0), house.handler.read(currencies.known)) as content:
        source = Source(house.handler, house.projector, house.keyring, spec, lambda share: None)
        KINDS[spec.kind].fill(content, source)
        result = json.loads("".join(as_json.render(content)))
        for signed in content.attachments.values():
            signed.seek(0)
            result["evidence"] = json.load(signed)
    return result


def figures(result):
    return {name: value for name, value in result.items() if name not in ABOUT_THE_RUN}


def same_from_the_start(casino, spec, *, forged=False):
    """Returns the report, having checked it against a run over the whole log.

    Forging the log also puts snapshots and read models at odds with it. From a close, only those
    that have changed since are compared, so with `forged` their findings are left out.
    """
    from_close = report(casino, spec)
    with without_closes():
        from_start = report(casino, spec)
    for result in (from_close, from_start) if forged else ():
        result["findings"] = [each for each in result["findings"] if each["code"] not in DERIVED]
        result["finding_count"] = len(result["findings"])
    assert from_start["from_position"] == 0
    for name, expected in figures(from_start).items():
        assert from_close[name] == expected, (name, from_close[name], expected, spec)
    assert from_close.keys() == from_start.keys()
    return from_close


def spec_of(casino, kind, start, end, **more):
    return ReportSpec(kind, casino.house.log.position(), "UTC", 1, start, end, **more)


class History:
    """Both games on both kinds of wallet, with copies, disputes, limits and clocks that differ.

    Play goes on across each midnight, so rounds and transfers are open at the closes.
    """

    def __init__(self, casino, wallet, seed):
        self.casino, self.rng = casino, random.Random(seed)
        self.zone = self.rng.choice(ZONES)
        self.games = [Mayhem(casino, game, 2 * seed) for game in GAMES]
        self.games += [WalletMayhem(casino, wallet, game, 2 * seed + 1) for game in GAMES]
        self.players = [player for game in self.games for player in game.players]
        casino.table(seats=1, idle_ms=DAY_MS)
        self.tables = ["main", *(game.id for game in self.games)]

    def play_days(self, days, *, closing=True, clock_ahead_ms=0):
        clock = self.casino.clock
        for day in range(days):
            midnight = periods.next_midnight(clock.now, self.zone)
            clock.now = self.rng.randrange(clock.now, midnight)
            self._play()
            if clock_ahead_ms and day == 0:
                self._play_under_a_fast_clock(clock_ahead_ms)
            if closing and self.rng.random() < 0.5:
                close(self.casino, self.zone)
            self._play()
            midnight = periods.next_midnight(clock.now, self.zone)
            for offset in (-900, 300, -200):  # the last machine's clock is behind
                clock.now = midnight + offset
                self._pay()
            self._play()
            clock.now = max(clock.now, midnight) + 120_000
            if closing:
                close_ended_days(self.casino, self.zone)
        self._play()
        self.times = [commit["time"] for commit in commits_of(self.casino)]
        self.closes = closes_of(self.casino)

    def any_period(self):
        """Each bound is a midnight in some zone, a commit's time, next to a close, or left out."""
        rng, bounds = self.rng, set()
        while len(bounds) < 2:
            time, zone = rng.choice(self.times), rng.choice([self.zone, rng.choice(ZONES)])
            beside_close = rng.choice(self.closes).latest + rng.choice([0, 1])
            bounds.add(rng.choice([periods.next_midnight(time, zone), time, beside_close]))
        return tuple(None if rng.random() < 0.1 else bound for bound in sorted(bounds))

    def any_spec(self, kind):
        rng, end = self.rng, len(self.times)
        position = self._end_of_an_append() if rng.random() < 0.25 else end
        table = rng.choice(self.tables) if rng.random() < 0.25 else None
        player = rng.choice(self.players) if rng.random() < 0.15 else None
        if kind == "player_statement":
            table, player = None, rng.choice(self.players)
        return ReportSpec(kind, position, rng.choice(ZONES), 1, *self.any_period(), table, player)

    def _end_of_an_append(self):
        commits = enumerate(commits_of(self.casino), start=1)
        return self.rng.choice([position for position, each in commits if not each.get("follows")])

    def _play(self):
        self._pay()
        self._play_at_a_copy()
        for game in self.rng.sample(self.games, len(self.games)):
            game.run(14)
        self._dispute()
        limit = {self.rng.choice(PERIODS): self.rng.choice([None, 300, 5000])}
        player = self.rng.choice(self.players)
        protection.set_limits(self.casino.house.handler, Request(OPERATOR), player, "EUR", limit)

    def _pay(self):
        about = self.casino.house.handler, Request(OPERATOR), self.rng.choice(self.players)
        wallets.deposit(*about, new_id(), "EUR", 70)
        wallets.withdraw(*about, new_id(), "EUR", 7)

    def _play_at_a_copy(self):
        """Leaves a bet down, for the timers or for nobody to deal with."""
        casino, name = self.casino, f"guest{len(self.players)}"
        casino.deposit(name, 1000)
        guest, table = launched(casino, name, private=self.rng.random() < 0.3)
        guest.buy_in(1000, table)
        guest.act("bet", table, amount=100)
        self.players.append(name)
        self.tables.append(table)
        self._guest = guest, table
        if self.rng.random() < 0.3:
            casino.operator.patch("/v1/tables/main", {"settings": {"min_bet": len(self.players)}})
        if self.rng.random() < 0.5:
            casino.wait(20_000)

    def _dispute(self):
        """Resolves the disputes that are open, and tries to open another."""
        operator, (guest, table) = self.casino.operator, self._guest
        for dispute in operator.items("/v1/disputes", status="open"):
            verdict = {"outcome": "upheld", "reason": "It was.", "award": 25}
            operator.post(f"/v1/disputes/{dispute['id']}/resolution", verdict)
        guest.send("POST", f"/v1/tables/{table}/rounds/1/disputes", {"complaint": "Misdealt."})

    def _play_under_a_fast_clock(self, ahead_ms):
        clock, now = self.casino.clock, self.casino.clock.now
        clock.now += ahead_ms
        self._play()
        clock.now = now
        recover_clock(self.casino.house.handler, "It ran fast.")
