"""A full backup and the incremental ones after it restore as one, and a broken chain does not."""

import gzip
import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from casino.times import DAY_MS
from events.backup.incremental import summarise
from events.files import Files
from service.clock.sources import wall_clock
from service.signing.rotation import rotate
from service.storage.backup import taking
from service.webhooks.progress import Progress, ProgressStore
from tests.format_1.kit import HERE
from tests.running import REDFELT, clean_environ
from tests.service.reports.kit import download, made
from tests.service.storage.kit import (
    assert_clean,
    beside,
    copy_of,
    keys_in,
    lines_of,
    refusal,
    run,
    succeed,
    through,
)
from tests.upgrade.kit import check_out_1_0_0


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def chain_of(casino, *names):
    """Takes a backup under each name, after a deposit, each since the one before."""
    for before, name in zip((None, *names), names, strict=False):
        casino.deposit("ann", 10)
        succeed(casino.environ, "backup", name, *(["--since", before] if before else []))


def records(name, type):
    return [line for line in map(json.loads, lines_of(Path(name))) if line["type"] == type]


def test_a_chain_in_any_order_restores_the_log_the_files_and_what_is_kept(casino):
    casino.clock.now = wall_clock()  # the restore has the real one
    casino.table()
    ann, path = casino.player("ann"), "/v1/tables/main/buy-ins"
    ann.post(path, {"amount": 300}, key="first")
    reports = [made(casino, "significant_events")["id"]]
    succeed(casino.environ, "backup", "full")
    ann.post(path, {"amount": 200}, key="second")
    ann.refused("POST", ann.actions_path(), {"type": "raise", "amount": 5})
    reports.append(made(casino, "significant_events")["id"])
    succeed(casino.environ, "backup", "one", "--since", "full")
    succeed(casino.environ, "backup", "idle", "--since", "one")
    rotate(casino.house.store, casino.house.keyring, 0)
    saved = ProgressStore(casino.house.store, "hook")
    saved.acquire(60_000)
    saved.save_and_release(Progress(7))
    casino.deposit("ann", 5, reference="last")
    succeed(casino.environ, "backup", "two", "--since", "idle")

    output = succeed(beside(casino), "restore", "two", "idle", "full", "one")
    assert casino.house.keyring.current_id in output
    with copy_of(casino, beside(casino)) as copy:
        end, copy.auditor = casino.house.log.position(), through(copy, casino.auditor)
        assert list(copy.house.log.scan(0, end)) == list(casino.house.log.scan(0, end))
        for id in reports:
            assert download(copy, id, "csv").data == download(casino, id, "csv").data
        assert ProgressStore(copy.house.store, "hook").load(0) == Progress(7)
        assert len(copy.house.refused.of_round("main", 1)) == 1
        copy.clock.now = wall_clock()
        through(copy, ann).post(path, {"amount": 300}, key="first")
        through(copy, ann).post(path, {"amount": 200}, key="second")
        copy.deposit("ann", 5, reference="last")
        assert through(copy, ann).wallet()["available"] == 9505
        assert_clean(copy)


def test_closes_survive_a_chain(casino):
    casino.clock.now = wall_clock()
    for name, since in (("full", []), ("next", ["--since", "full"])):
        casino.deposit("ann", 10)
        succeed(casino.environ, "close")
        succeed(casino.environ, "backup", name, *since)
    assert len(records("next", "file")) == len(records("full", "file")) > 0
    succeed(beside(casino), "restore", "full", "next")
    with copy_of(casino, beside(casino)) as copy:
        assert Files(copy.house.store).names() == Files(casino.house.store).names()
        assert_clean(copy)


def test_an_incremental_backup_holds_only_what_is_new(casino, monkeypatch):
    casino.table()
    ann = casino.seated("ann")
    ann.refused("POST", ann.actions_path(), {"type": "raise", "amount": 5}, key="old")
    made(casino, "significant_events")
    succeed(casino.environ, "backup", "full")
    after = casino.house.log.position()
    ann.post("/v1/tables/main/buy-ins", {"amount": 200}, key="new")
    report = made(casino, "significant_events")["id"]
    monkeypatch.setattr(taking, "MAX_AHEAD_MS", 0)  # there is only one clock here
    succeed(casino.environ, "backup", "next", "--since", "full")
    positions = [commit["position"] for commit in records("next", "commit")]
    assert positions == list(range(after + 1, casino.house.log.position() + 1))
    assert {part["name"].split("/")[1] for part in records("next", "file")} == {report}
    assert len(records("full", "kept")) == 3
    assert [kept["name"].partition(":")[0] for kept in records("next", "kept")] == ["memo"]


def test_it_reads_neither_old_commits_nor_those_in_the_earlier_file(casino):
    Files(casino.house.store).write("larger than a buffer", [random.Random(0).randbytes(500_000)])
    chain_of(casino, "full")
    casino.house.store.call("XDEL", casino.house.store.key("log"), "1-0")
    damaged = bytearray(Path("full").read_bytes())
    damaged[damaged.rindex(b"\x1f\x8b\x08") - 6] ^= 1  # the checksum of all but the end
    Path("full").write_bytes(damaged)
    casino.deposit("ann", 10)
    succeed(casino.environ, "backup", "next", "--since", "full")
    assert len(records("next", "commit")) == 1


def test_a_command_during_an_incremental_backup_is_not_remembered_as_done(casino):
    casino.table()
    ann = casino.seated("ann")
    succeed(casino.environ, "backup", "full")

    def play_on(done, total):
        ann.post("/v1/tables/main/buy-ins", {"amount": 200}, key="during")

    house, earlier = casino.house, summarise(Path("full"))
    taking.take(house.log, house.keyring, house.clock, Path("next"), play_on, earlier=earlier)
    assert records("next", "kept") == []


def test_a_new_commit_that_does_not_continue_its_stream_leaves_no_backup(casino):
    chain_of(casino, "full")
    last = casino.house.log.read(casino.house.log.position() - 1)[0]
    casino.deposit("ann", 10)
    entry, store = casino.house.log.read(last.position)[0], casino.house.store
    store.call("DEL", store.key("log"))
    for each, body in ((last, last.body), (entry, entry.body.replace(b":10,", b":90,"))):
        fields = "stream", each.stream, "hash", each.hash, "body", body
        store.call("XADD", store.key("log"), f"{each.position}-0", *fields)
    assert "hash chain of player/ann breaks" in refusal(
        casino.environ, "backup", "next", "--since", "full"
    )
    assert not Path("next").exists()


def test_a_broken_chain_is_named_before_anything_is_written(casino):
    chain_of(casino, "full", "one", "two")
    succeed(casino.environ, "backup", "branch", "--since", "full")
    succeed(casino.environ, "backup", "saved", "--as-is")
    Path("short").write_bytes(Path("two").read_bytes()[:-1])
    faults = {
        ("one",): "gap",
        ("one", "two"): "gap",
        ("full", "two"): "gap",
        ("full", "one", "branch"): "fork",
        ("full", "one", "one"): "fork",
        ("full", "full"): "not_a_chain",
        ("saved", "one"): "not_a_chain",
        ("full", "alien"): "foreign",
        ("full", "one", "short"): "cut_short",
    }
    other = {"REDFELT_DATA_DIR": "other"}
    for words in (["init"], ["backup", "other.full"], ["backup", "alien", "--since", "other.full"]):
        succeed(other, *words)
    for files, code in faults.items():
        said = refusal(beside(casino), "restore", *files)
        assert (f"({code})" in said, any(name in said for name in files)) == (True, True), said
        assert run({}, "restore", "--check", *files).exit_code == 1
    assert keys_in(beside(casino)) == ["meta"]
    assert "(foreign)" in refusal(casino.environ, "backup", "new", "--since", "other.full")
    assert "(cut_short)" in refusal(casino.environ, "backup", "new", "--since", "short")
    assert "(not_a_chain)" in refusal(casino.environ, "backup", "new", "--since", "saved")
    assert "another name" in refusal(
        casino.environ, "backup", "two", "--since", "two", "--overwrite"
    )
    assert not Path("new").exists()


def test_after_a_restore_a_chain_goes_on_only_from_what_was_restored(casino):
    chain_of(casino, "full", "lost", "lost too")
    succeed(copy := beside(casino), "restore", "full")
    for earlier in ("lost", "lost too"):  # the log has another commit there, or none
        said = refusal(copy, "backup", "next", "--since", earlier)
        assert "a recovery or a restore has undone" in said
    succeed(copy, "backup", "next", "--since", "full")
    assert "either side of a recovery" in refusal({}, "restore", "full", "next", "lost too")
    succeed(again := beside(casino, "again"), "restore", "full", "next")
    succeed(again, "audit")


def test_a_backup_that_was_unzipped_can_be_continued(casino):
    chain_of(casino, "full")
    Path("plain").write_bytes(gzip.decompress(Path("full").read_bytes()))
    casino.deposit("ann", 10)
    succeed(casino.environ, "backup", "next", "--since", "plain")
    assert "in 2 files" in succeed({}, "restore", "--check", "full", "next")


def test_a_backup_made_by_1_0_0_begins_a_chain(casino):
    shutil.copy(HERE / "secrets.json", "secrets.json")
    first, second = (beside(casino, n) | {"REDFELT_SECRETS_FILE": "secrets.json"} for n in "ab")
    succeed(first, "restore", HERE / "casino.backup")
    succeed(first, "keys", "create", "--role", "auditor", "--name", "afterwards")
    succeed(first, "backup", "next", "--since", HERE / "casino.backup")
    succeed(second, "restore", HERE / "casino.backup", "next")
    assert "afterwards" in succeed(second, "keys", "list")
    succeed(second, "audit")


def test_1_0_0_restores_a_full_backup_and_refuses_an_incremental_one(casino, tmp_path):
    chain_of(casino, "full", "next")
    environ = clean_environ(**beside(casino)) | {
        "PYTHONPATH": str(check_out_1_0_0(tmp_path / "1.0.0"))
    }

    def restore(file):
        return subprocess.run([*REDFELT, "restore", file], env=environ, capture_output=True)

    refused = restore("next")
    assert (refused.returncode, b"(newer_format)" in refused.stderr) == (2, True)
    assert restore("full").returncode == 0


def test_a_file_that_was_left_out_is_in_the_next_backup_once_it_is_mended(casino):
    casino.clock.now = wall_clock()
    files = Files(casino.house.store)
    casino.deposit("ann", 10)
    succeed(casino.environ, "close")
    missing, changed = files.names()
    files.delete([missing])
    files.write(changed, [b"something else"])
    chain_of(casino, "full", "one")
    assert records("full", "file") == records("one", "file") == []
    succeed(casino.environ, "close", "--mend")
    succeed(casino.environ, "backup", "two", "--since", "one")
    succeed(beside(casino), "restore", "full", "one", "two")
    succeed(beside(casino), "audit")


def test_a_backup_from_a_machine_with_a_fast_clock_hides_nothing_from_the_next(casino):
    casino.table()
    ann, house = casino.seated("ann"), casino.house
    casino.clock.now += (ahead := wall_clock() + DAY_MS - casino.clock.now)
    taking.take(house.log, house.keyring, casino.clock, Path("full"), lambda done, total: None)
    casino.clock.now -= ahead
    ann.refused("POST", ann.actions_path(), {"type": "raise", "amount": 5})
    succeed(casino.environ, "backup", "next", "--since", "full")
    assert [kept["name"] for kept in records("next", "kept")] == ["refused:main/1"]


def test_a_webhook_that_was_deleted_between_two_backups_leaves_no_progress(casino):
    saved = ProgressStore(casino.house.store, "hook")
    saved.acquire(60_000)
    saved.save_and_release(Progress(7))
    chain_of(casino, "full")
    saved.delete()
    succeed(casino.environ, "backup", "next", "--since", "full")
    succeed(beside(casino), "restore", "full", "next")
    assert "webhook:hook" not in keys_in(beside(casino))
