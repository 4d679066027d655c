"""Durable commands a second over HTTP: Redfelt, the peer and the ceiling."""

import json
import statistics
from functools import partial

import click

from tests.benchmarks import load, stacks
from tests.benchmarks.figures import Figure, Findings, alternate, best, ratio
from tests.benchmarks.machine import announce, describe_cpu
from tests.benchmarks.peer.stores import TITLES

CONNECTIONS = 32
TRIAL_S = 3
PATIENT = {"betting_ms": 600_000, "decision_ms": 600_000}


def measure(options):
    seconds = options.seconds or (1 if options.quick else 8)
    chosen = {store: _serving(options, store) for store in options.stores}
    peers = {
        (f"Peer on {TITLES[store]}", encoder): partial(stacks.peer, options, store, how, encoder)
        for store, how in chosen.items()
        for encoder in ("marshmallow", "msgspec")
    }
    starts = {"Redfelt": partial(stacks.redfelt, options)}
    starts |= {f"{name}, {encoder} answers": start for (name, encoder), start in peers.items()}
    starts["Ceiling"] = partial(stacks.ceiling, options)
    contenders = {name: partial(_run, options, start, seconds) for name, start in starts.items()}
    runs = alternate(contenders, options.runs)
    rates = {name: Figure(name, "a second", [r.rate for r in of]) for name, of in runs.items()}
    figures = list(rates.values())
    for encoder, target in (("marshmallow", None), ("msgspec", ("at least", 1.5))):
        if rivals := [rate for name, rate in rates.items() if encoder in name]:
            name = f"Redfelt against the best peer with {encoder} answers"
            figures.append(ratio(name, rates["Redfelt"], best(rivals), target))
    figures.append(ratio("Redfelt against the ceiling", rates["Redfelt"], rates["Ceiling"]))
    for name, of in runs.items():
        target = ("under", 60) if name == "Redfelt" else None
        figures.append(Figure(f"p99: {name}", "ms", [run.p99_ms for run in of], target))
    notes = [f"{CONNECTIONS} connections, {seconds:g} s a run."]
    notes += [f"The peer on {TITLES[store]} ran as `{how}`." for store, how in chosen.items()]
    notes += [f"{name}: {_describe(of)}" for name, of in runs.items()]
    return Findings("Commands", figures, notes)


def hold(options):
    """Keeps the load on Redfelt alone, for a profiler."""
    seconds = options.seconds or 60
    run = _run(options, partial(stacks.redfelt, options), seconds, announce)
    figures = [Figure("Redfelt", "a second", [run.rate]), Figure("p99", "ms", [run.p99_ms])]
    return Findings("Redfelt alone", figures, [_describe([run])])


def _run(options, start, seconds, when_seated=lambda: None):
    tables, seats, warm_s = (CONNECTIONS + 1, 2, 0.3) if options.quick else (2 * CONNECTIONS, 4, 1)
    with start() as server:
        tokens = server.seat(tables, seats, **PATIENT)
        when_seated()
        return load.drive(server.port, tokens, CONNECTIONS, warm_s, seconds)


def _describe(runs):
    middle = statistics.median_low(runs)
    return f"answers of {middle.answer_bytes:,.0f} bytes; CPU: {describe_cpu(middle.cpu)}."


def _serving(options, store):
    """Given by a flag, or remembered, or found by trying each and then the best two again."""
    memory = options.folder / f"redfelt-bench-{store}.json"
    if store in options.servings:
        return options.servings[store]
    if memory.exists() and not options.retune:
        return stacks.Serving.parse(json.loads(memory.read_text())["best"])
    if options.quick and not options.retune:
        return stacks.servings(store)[0]

    def trial(serving):
        start = partial(stacks.peer, options, store, serving)
        rate = _run(options, start, 0.3 if options.quick else TRIAL_S).rate
        click.echo(f"Trying the peer on {store} as {serving}: {rate:,.0f} a second", err=True)
        return rate

    rates = {serving: trial(serving) for serving in stacks.servings(store)}
    winner = max(sorted(rates, key=rates.get)[-2:], key=lambda s: rates[s] + trial(s))
    if not options.quick:
        tried = {str(serving): round(rate) for serving, rate in rates.items()}
        memory.write_text(json.dumps({"best": str(winner), "tried": tried}))
    return winner
