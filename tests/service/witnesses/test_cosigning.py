"""Sending checkpoints to witnesses."""

import threading
from contextlib import contextmanager
from functools import partial

import pytest

from service.tlog.policy import parse_policy
from service.tlog.verify import verify_checkpoint
from service.witnesses import client
from service.witnesses.cosigning import cosign_now, witness_updaters
from tests.running import Up, eventually
from tests.served import Served
from tests.service.audit.forgery import pay_wrongly, won_at_croupier
from tests.service.monitoring.kit import figures
from tests.service.storage.kit import through
from tests.service.tlog.kit import NOTE, delete_tree, fill
from tests.service.witnesses.kit import FakeWitness, RealWitness, with_policy
from workers.consumers.tlog import ask_witnesses, grow_tree
from workers.loop import keep_going


@pytest.fixture
def witnesses():
    with FakeWitness("a") as a, FakeWitness("b") as b:
        yield a, b


@pytest.fixture
def process(casino, tmp_path, witnesses):
    """Its policy needs both witnesses, and its log has one commit."""
    auditor = casino.auditor
    process = with_policy(casino, tmp_path, witnesses)
    process.auditor = through(process, auditor)
    return process


def grow(process, commits=1):
    fill(process, commits)
    return process.house.tlog.update()


def cosigned_by(process, note):
    found = verify_checkpoint(note, policy=process.house.tlog.policy)
    return [each.witness for each in found.cosignatures]


def states(client):
    return [each["state"] for each in client.get("/v1/witnesses")["witnesses"]]


def test_a_real_witness_cosigns_the_log_and_refuses_a_rewritten_one(casino, tmp_path):
    auditor, witness = casino.auditor, RealWitness(tmp_path)
    won_at_croupier(casino)
    witness.trust(casino.house.tlog.key())
    honest = with_policy(casino, tmp_path, [witness])
    with witness.running():
        for commits in (1, 300):
            signed = grow(honest, commits)
            cosign_now(honest.house.tlog)
            served = through(honest, auditor).send("GET", "/tlog/checkpoint").text
            found = verify_checkpoint(served, policy=honest.house.tlog.policy)
            assert (found.checkpoint, found.quorum) == (signed.checkpoint, True)

        pay_wrongly(casino, 1)
        for commits in (0, 1):  # the size that the witness has, and a larger one
            delete_tree(casino)
            cheat = with_policy(casino, tmp_path, [witness])
            if commits:
                fill(cheat, commits)
            assert cheat.house.tlog.update().origin == signed.origin
            cosign_now(cheat.house.tlog)
            assert cheat.house.tlog.witnessed() is None
            assert figures(through(cheat, auditor))["witness_fork", "real"] == 1

        cheat.house.recovery.report_loss("")
        cheat.house.tlog.update()
        cosign_now(cheat.house.tlog)
        (shown,) = through(cheat, auditor).get("/v1/witnesses")["witnesses"]
        assert (shown["state"], "does not know the log's origin" in shown["error"]) == (
            "refused",
            1,
        )


def test_a_witness_is_asked_once_for_each_checkpoint(process, witnesses):
    for _ in range(2):
        grow(process)
        cosign_now(process.house.tlog)
        cosign_now(process.house.tlog)
    assert witnesses[0].asked == [(0, 2), (2, 3)]
    assert cosigned_by(process, process.house.tlog.witnessed().note) == ["a", "b"]
    assert "stranger" not in process.house.tlog.latest().note


def test_after_409_the_log_goes_on_from_the_witnesss_size(process, witnesses):
    a, b = witnesses
    grow(process, 2)
    grow(process, 4)
    a.size, b.size = 2, 5
    cosign_now(process.house.tlog)
    assert (a.asked, b.asked) == ([(0, 3), (2, 3), (3, 7)], [(0, 3), (5, 7)])
    assert process.house.tlog.witnessed().size == 7


@pytest.mark.parametrize(
    ("response", "state", "error"),
    [
        ((422, ""), "fork", "does not extend"),
        ((409, "2\n"), "fork", "another tree of 2 commits"),
        ((409, "99\n"), "fork", "more than this log has"),
        ((409, "<html>"), "refused", "without its size"),
        ((403, ""), "refused", "does not trust the log's key"),
        ((302, ""), "refused", "302"),
        ((200, "fine"), "refused", "no valid cosignature"),
        ((200, FakeWitness("a").line(NOTE)), "refused", "no valid cosignature"),
        ((200, "x" * 70_000), "unreachable", "too long"),
        ((503, ""), "unreachable", "503"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_shown_until_the_witness_cosigns(process, witnesses, response, state, error):
    witnesses[0].response, tlog = response, process.house.tlog
    grow(process)
    cosign_now(tlog)
    process.clock.now += 7000
    shown, found = process.auditor.get("/v1/witnesses"), figures(process.auditor)
    assert error in shown["witnesses"][0]["error"]
    assert (shown["size"], shown["quorum_size"], tlog.witnessed()) == (2, 0, None)
    assert (found[f"witness_{state}", "a"], found[f"witness_{state}", "b"]) == (1, 0)
    assert (found["witness_lag_commits", "a"], found["witness_lag_seconds", "a"]) == (2, 7)
    assert (found["witness_lag_seconds", "b"], found["tlog_quorum_lag_seconds",]) == (0, 7)

    witnesses[0].response = None
    cosign_now(tlog)
    assert (states(process.auditor), tlog.witnessed().size) == (["ok", "ok"], 2)


def test_an_outage_does_not_hide_a_fork(process, witnesses):
    grow(process)
    for status in (422, 503):
        witnesses[0].response = status, ""
        cosign_now(process.house.tlog)
    assert states(process.auditor) == ["fork", "ok"]


def test_a_witness_that_is_ahead_after_a_declared_loss_is_no_alarm(process, witnesses):
    grow(process)
    witnesses[0].size = 99
    process.house.recovery.report_loss("")
    cosign_now(process.house.tlog)
    assert states(process.auditor)[0] == "waiting"


def test_a_silent_witness_is_given_up_on_and_asked_less_and_less(process, witnesses, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_S", 0.02)
    witnesses[0].awake.clear()
    grow(process)
    silent, _ = witness_updaters(process.house.tlog)
    assert [silent.step() for _ in range(3)] == [0.5, 1, 2]
    assert states(process.auditor) == ["unreachable", "waiting"]


def test_slow_witnesses_that_skip_different_checkpoints_still_make_a_quorum(process):
    tlog = process.house.tlog
    common = grow(process)
    for updater in witness_updaters(tlog) * 2:
        grow(process)
        updater.step()
    assert tlog.witnessed().checkpoint == common.checkpoint
    assert cosigned_by(process, tlog.covering(common.size).note) == ["a", "b"]
    assert tlog.covering(common.size + 1) == tlog.latest()


def test_a_checkpoint_waits_a_moment_for_its_quorum_and_no_longer(process, monkeypatch):
    monkeypatch.setattr("service.tlog.tree_store.INTERVAL_MS", 60_000)
    tlog, store = process.house.tlog, process.house.store
    first = grow(process)
    assert tlog.served().size == first.size
    cosign_now(tlog)
    second = grow(process)
    assert tlog.served() == tlog.witnessed() != tlog.latest()
    assert tlog.inclusion_proof(second.size) is None  # or a receipt would lack the cosignatures
    store.call("PEXPIRE", store.key("tlog:recent"), 0)
    assert tlog.served() == tlog.covering(second.size) == second
    asked_for = process.auditor.send("GET", "/tlog/checkpoint?witnessed=true").text
    assert asked_for == tlog.witnessed().note


def test_a_quorum_counts_though_the_worker_died_before_it_noted_that(process, monkeypatch):
    tlog, signed = process.house.tlog, grow(process)
    monkeypatch.setattr(tlog.state, "save_witnessed", lambda *_: None)
    cosign_now(tlog)
    assert tlog.witnessed().checkpoint == signed.checkpoint


def test_a_cosignature_for_an_origin_that_has_ended_is_dropped(process, witnesses):
    tlog, (slow, _) = process.house.tlog, witnesses
    grow(process)
    slow.awake.clear()
    asking = threading.Thread(target=witness_updaters(tlog)[0].step)
    asking.start()
    eventually(lambda: slow.asked)
    process.house.recovery.report_loss("")
    tlog.update()
    slow.awake.set()
    asking.join()
    assert states(process.auditor) == ["waiting", "waiting"]


@contextmanager
def working(house):
    stop = threading.Event()
    loops = [
        partial(keep_going, "tlog", partial(grow_tree, house.tlog, house.log)),
        partial(ask_witnesses, witness_updaters(house.tlog)),
    ]
    threads = [threading.Thread(target=loop, args=[stop]) for loop in loops]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def test_a_witness_that_hangs_delays_neither_the_log_nor_the_other(process, witnesses, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_S", 600)
    monkeypatch.setattr("service.tlog.tree_store.INTERVAL_MS", 20)
    hung, quick = witnesses
    hung.awake.clear()
    with working(process.house):
        eventually(lambda: hung.asked)
        fill(process, 4)
        eventually(lambda: quick.size == 5)
        assert (hung.size, process.house.tlog.served().size) == (0, 5)
        hung.awake.set()
        eventually(lambda: process.auditor.get("/v1/witnesses")["quorum_size"] == 5)


def test_redfelt_up_signs_and_asks_its_witness_by_itself(tmp_path, witnesses):
    witness, policy = witnesses[0], tmp_path / "policy"
    policy.write_text(f"witness a {witness.key} {witness.url}\nquorum a\n")
    with Up(tmp_path / "casino", REDFELT_WITNESS_POLICY=str(policy)) as up:
        casino = Served(up)
        casino.deposit("ann", 100)
        shown = casino.operator.get("/v1/witnesses")
        position = shown["size"] + shown["lag_commits"]
        eventually(lambda: casino.operator.get("/v1/witnesses")["quorum_size"] >= position)
        note = casino.operator.send("GET", "/tlog/checkpoint?witnessed=true").text
        key = casino.anyone.send("GET", "/tlog/key").text
    found = verify_checkpoint(note, policy=parse_policy(f"log {key}{policy.read_text()}"))
    assert (found.confirmed, found.quorum, found.size >= position) == (True, True, True)
