"""Reading and rebuilding a long log."""

import random
import time
from contextlib import ExitStack, closing
from functools import partial

from events.commit import GENESIS, chain, header
from service.commands.aggregate_types import PLAYERS, TABLES
from service.projections.projector import Projector
from service.projections.rebuild import rebuild
from tests.benchmarks import audit
from tests.benchmarks.figures import Figure, Findings, alternate, best, ratio
from tests.benchmarks.machine import Failed, scratch
from tests.benchmarks.peer.application import At, RedDog, table_id
from tests.benchmarks.peer.projection import Projection
from tests.benchmarks.peer.stores import STORES, TITLES
from tests.benchmarks.seeded import SEATS, empty_casino
from tests.benchmarks.stacks import CHIPS

NAMES = [f"t{number}" for number in range(8)]
KINDS = {kind.prefix: kind for kind in (TABLES, PLAYERS)}


def measure_reading(options):
    return _compare(options, "Reading", _read_ours, _read_theirs, 3)


def measure_rebuild(options):
    whole = {"`redfelt rebuild`, which also compares old and new": _rebuild_and_compare}
    return _compare(options, "Rebuilding", _project_ours, _project_theirs, 2, whole)


def _compare(options, title, ours, theirs, target, others=None):
    with ExitStack() as stack:
        casino = stack.enter_context(empty_casino(options))
        events = _fill_ours(casino, 3000 if options.quick else 100_000)
        works = {"Redfelt": ours} | (others or {})
        contenders = {name: partial(_rate, events, work, casino) for name, work in works.items()}
        for store in options.stores:
            settings = stack.enter_context(STORES[store](stack.enter_context(scratch(options))))
            game = stack.enter_context(closing(RedDog(settings)))
            count = _fill_theirs(game, events)
            contenders[f"Peer on {TITLES[store]}"] = partial(_rate, count, theirs, game)
        runs = alternate(contenders, options.runs)
    rates = {name: Figure(name, "events a second", of) for name, of in runs.items()}
    rival = best(rate for name, rate in rates.items() if name.startswith("Peer"))
    lead = ratio("Redfelt against the best peer", rates["Redfelt"], rival, ("at least", target))
    return Findings(title, [*rates.values(), lead], [f"{events:,} events."])


def _rate(events, work, subject):
    """`work` gives the seconds that count."""
    return events / work(subject)


def _fill_ours(casino, size):
    rng, events = random.Random(0), 0
    for name in NAMES:
        casino.full_table(name)
    while events < size:
        events += audit.play(casino, rng.choice(NAMES), rng)
    return events


def _fill_theirs(game, size):
    """The same play as `audit.play`'s, and as many commands to a transaction."""
    rng, events = random.Random(0), 0
    for name in NAMES:
        game.create_table(name, "EUR", {})
        for player in (f"{name}-{seat}" for seat in range(SEATS)):
            game.deposit(player, player, "EUR", CHIPS)
            session = game.session(game.open_session(player, player))
            game.buy_in(session, name, CHIPS, lambda *_: None)
    while events < size:
        table = game.repository.get(table_id(rng.choice(NAMES)))
        for _ in range(audit.COMMANDS_AN_APPEND):
            seat, action = _next_move(table.round, rng)
            at = At(table.step + 1, game.clock(), game.seeds)
            table.act(at, table.seats[seat]["player"], table.round["number"], **action)
        events += len(table.pending_events)
        game.save(table)
    return events


def _next_move(round, rng):
    if round["phase"] == "betting":
        bet = {"type": "bet", "amount": 100, "client_seed": rng.randbytes(8).hex()}
        return len(round["bets"]) + 1, bet
    seat = next(seat for seat, bet in round["bets"].items() if not bet["answered"])
    return seat, rng.choice([{"type": "raise", "amount": 50}, {"type": "stand"}])


def _read_ours(casino):
    log, hashes, start = casino.house.log, {}, time.perf_counter()
    for entry in log.scan(0, log.position()):
        if chain(hashes.get(entry.stream, GENESIS), entry.body) != entry.hash:
            raise Failed(f"The chain breaks at position {entry.position}.")
        hashes[entry.stream] = entry.hash
        kind = KINDS.get(entry.stream.partition("/")[0])
        (kind.decode if kind else header)(entry)
    return time.perf_counter() - start


def _read_theirs(game):
    """Each event is dropped at once, as Redfelt's are."""
    after, start = 0, time.perf_counter()
    while notifications := game.recorder.select_notifications(after + 1, 1000):
        for notification in notifications:
            game.mapper.to_domain_event(notification)
        after = notifications[-1].id
    return time.perf_counter() - start


def _project_ours(casino):
    projector, end = Projector(casino.house.log), casino.house.log.position()
    fresh, start = projector.generations.fresh(), time.perf_counter()
    while projector.step(fresh, end)[0] < end:
        pass
    seconds = time.perf_counter() - start
    projector.generations.discard(fresh)
    return seconds


def _rebuild_and_compare(casino):
    start = time.perf_counter()
    if differences := rebuild(casino.house.handler).differences:
        raise Failed(f"The read models differed from the log: {differences}")
    return time.perf_counter() - start


def _project_theirs(game):
    with closing(Projection(game)) as projection:
        start = time.perf_counter()
        projection.catch_up()
        return time.perf_counter() - start
