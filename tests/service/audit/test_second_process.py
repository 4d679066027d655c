"""A long audit shares its work with a second process, and finds exactly what one process finds."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from events import batch_reads
from events.archive.catalogue import CatalogueDamaged
from events.log import Log
from service.audit import index_digests, model_checks, second_process, store_audit, stored_rows
from service.audit.second_pass import second_pass
from service.cli.commands import audit
from tests.events.archive.kit import run as archive
from tests.running import eventually
from tests.service.audit.forgery import codes, find, played, raw_entries, rewritten, run


@pytest.fixture
def environ(environ, tmp_path):
    return environ | {"REDFELT_ARCHIVE_URL": str(tmp_path / "archive")}


@pytest.fixture
def long_logs(monkeypatch):
    """Every log counts as long."""
    monkeypatch.setattr(audit, "LONG_LOG", 0)


def in_store(command, key, *arguments):
    def damage(casino):
        store, generation = casino.house.store, casino.house.projector.generations.live().generation
        store.call(command, store.key(key.format(models=f"models:{generation}")), *arguments)

    return damage


def in_a_row(old, new):
    def damage(casino):
        models = casino.house.projector.generations.live()
        key = models.key("rows:ledger/table/main")
        row = models.store.call("LINDEX", key, -1)
        assert old in row
        models.store.call("LSET", key, -1, row.replace(old, new))

    return damage


def list_another_streams_commit(casino):
    """The index keeps its length, its order and its last position."""
    log = casino.house.log
    own = [entry.position for entry in log.read_stream("table/main", 0)]
    log.store.call("LSET", log.store.key("stream:table/main"), 1, own[1] - 1)
    assert own[0] < own[1] - 1


def archive_and_play_on(casino):
    assert archive(casino).commits
    casino.deposit("ann", 5)
    casino.player("cat")


def lose_an_archived_index(casino):
    """The list in Redis is put back, but the commits that it names are no longer there."""
    log = casino.house.log
    positions = [entry.position for entry in log.read_stream("table/main", 0)]
    archive_and_play_on(casino)
    log.store.call("RPUSH", log.store.key("stream:table/main"), *positions)
    assert log.store.call("HDEL", log.catalogue.key, "stream:table/main")


def lose_a_commit(casino):
    with raw_entries(casino) as entries:
        del entries[9]


def garble_an_entry(casino):
    with raw_entries(casino) as entries:
        entries[9] = {"other": "field"}


def rewrite_the_log(casino):
    with rewritten(casino) as commits:
        find(commits, "seat.taken")[1]["name"] = "Mallory"


def play_on(casino):
    """The read models and the tree then lag behind the log."""
    casino.deposit("ann", 5)


DAMAGE = {
    "none": (play_on, None),
    "archived": (archive_and_play_on, None),
    "row": (in_a_row(b'"EUR"', b'"USD"'), "wrong_read_model"),
    "row that is no JSON": (in_a_row(b"]]", b"]]]"), "wrong_read_model"),
    "same row in other bytes": (in_a_row(b'"EUR"', b' "EUR"'), None),
    "lost rows": (in_store("DEL", "{models}:rows:rounds/player/ann"), "wrong_read_model"),
    "count of rows": (
        in_store("HSET", "{models}:documents", "#ledger/player/ann", f"{10**15}:0:0"),
        "wrong_read_model",
    ),
    "extent": (
        in_store("HSET", "{models}:documents", "#streams/table", "x"),
        "wrong_read_model",
    ),
    "index": (in_store("LSET", "stream:table/main", 1, 1), "wrong_index"),
    "foreign commit in an index": (list_another_streams_commit, "wrong_index"),
    "longer index": (in_store("RPUSH", "stream:table/main", 1), "wrong_index"),
    "archived index": (lose_an_archived_index, "wrong_index"),
    "type of index": (in_store("SET", "stream:player/ann", "x"), "wrong_index"),
    "head": (in_store("HSET", "heads", "player/ann", "x"), "wrong_head"),
    "lost commit": (lose_a_commit, "missing_commit"),
    "garbled entry": (garble_an_entry, "unreadable_commit"),
    "rewritten log": (rewrite_the_log, "checkpoint_mismatch"),
}


@pytest.mark.parametrize(("damage", "code"), DAMAGE.values(), ids=DAMAGE)
def test_two_processes_report_what_one_does(casino, monkeypatch, damage, code):
    played(casino, rounds=2)
    casino.house.tlog.update()
    casino.house.projector.caught_up()
    damage(casino)
    alone = run(casino, "audit")
    monkeypatch.setattr(audit, "LONG_LOG", 0)
    assert run(casino, "audit") == alone
    assert code in codes(alone) if code else alone["ok"]
    assert multiprocessing.active_children() == []


def test_what_the_second_process_finds_sound_is_not_read_again(casino, long_logs, monkeypatch):
    played(casino, rounds=1)
    casino.deposit("ann", 5, reference='<a "quoted" one/1>')
    casino.house.projector.caught_up()
    monkeypatch.setattr(stored_rows, "FEW_ROWS", 2)
    monkeypatch.setattr(stored_rows, "PLAIN_ROWS", 2)
    read_here = []

    def recording(models, ranges):
        read_here.extend(ranges)
        return stored_rows.StoredRows(models, ranges)

    monkeypatch.setattr(model_checks, "StoredRows", recording)
    assert run(casino, "audit")["ok"]
    assert read_here == []


def test_a_sound_index_is_confirmed_up_to_the_end_without_reading_commits(casino, monkeypatch):
    monkeypatch.setattr(index_digests, "POSITIONS_A_PART", 2)
    casino.deposit("ann", 5)
    casino.player("ann")
    log = casino.house.log
    end, listed = log.position(), log.read_stream("player/ann", 0)
    casino.deposit("ann", 5)
    monkeypatch.delattr(Log, "read_stream")
    monkeypatch.setattr(batch_reads, "read_streams", lambda log, parts: [None] * len(parts))
    assert second_pass(log, end, 0).sound_indexes["player/ann"] == (3, listed[-1].position)


def test_a_short_audit_starts_no_process(casino, monkeypatch):
    casino.player("ann")
    monkeypatch.delattr(os, "fork")
    assert run(casino, "audit")["ok"]


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def fail(*_):
    raise CatalogueDamaged


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (die, "second process ended before its work was done"),
        (fail, "catalogue in Redis is lost or damaged"),
    ],
)
def test_a_second_process_that_fails_gives_the_cause_and_no_result(
    casino, long_logs, monkeypatch, task, cause
):
    casino.player("ann")
    monkeypatch.setattr(store_audit, "second_pass", task)
    done = casino.cli("audit", "--json")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


def never_end(log):
    time.sleep(600)


def test_an_audit_that_ends_early_does_not_wait_for_the_second_process():
    with second_process.second_process(lambda: None) as second:
        second.start(never_end)
    assert multiprocessing.active_children() == []


def test_the_second_process_ends_with_a_command_that_is_killed():
    program = """
import sys
from service.audit.second_process import second_process
with second_process(lambda: None):
    print(flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as command:
        command.stdout.readline()
        (child,) = psutil.Process(command.pid).children()
        command.kill()
    eventually(lambda: has_ended(child))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
