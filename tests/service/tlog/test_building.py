"""Growing the tree and signing it."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from structlog.testing import capture_logs

from events.archive.strays import remove_strays
from events.disk import write_private
from events.errors import LogDamaged
from service.audit.log_audit import audit_log
from service.settings import SetupError
from service.settings.config import Config
from service.startup import open_house
from service.storage.private_redis import PrivateRedis
from service.tlog import builder, tile_store
from service.tlog.builder import TreeMismatch
from service.tlog.checkpoint import Checkpoint
from service.tlog.merkle import leaf_hash, root_of
from service.tlog.note import Signer
from service.tlog.proof import parse_proof
from service.tlog.tiles import TreeDamaged
from tests.format_1 import kit as format_1
from tests.kit import Casino, open_store
from tests.service.audit.forgery import pay_wrongly, raw_entries, rewritten, won_at_croupier
from tests.service.monitoring.kit import figures
from tests.service.storage.kit import assert_clean, refusal, succeed
from tests.service.tlog.kit import Cosigner, commit_hashes, fill, root_of_log
from workers.consumers.tlog import grow_tree


def test_an_empty_log_has_no_checkpoint_and_no_key(casino):
    tlog = casino.house.tlog
    assert (tlog.update(), tlog.key(), tlog.statements()) == (None, None, [])
    assert casino.anyone.refused("GET", "/tlog/key") == (404, "origin_not_found")


def test_a_checkpoint_covers_every_commit_and_appends_none(casino):
    won_at_croupier(casino)
    tlog, hashes = casino.house.tlog, commit_hashes(casino)
    assert tlog.inclusion_proof(1) is None
    published = tlog.update()
    assert (published.size, published.root) == (len(hashes), root_of_log(casino))
    assert casino.house.log.position() == len(hashes)
    for position, entry in enumerate(hashes, start=1):
        assert parse_proof(tlog.inclusion_proof(position)).verify(entry) == published.checkpoint
    assert tlog.inclusion_proof(len(hashes) + 1) is None


def test_an_idle_casino_writes_nothing(casino):
    fill(casino, 3)
    tlog, redis = casino.house.tlog, casino.house.store.redis
    published = tlog.update()
    redis.unlink(casino.house.store.key("tlog:recent"), casino.house.store.key("tlog:common"))
    with redis.pipeline() as watching:
        watching.watch(*casino.house.store.keys(""), casino.house.store.key("tlog:recent"))
        assert tlog.update() == published
        watching.multi()
        watching.ping()
        assert watching.execute() == [True]  # it would fail if any of those keys had been written


def test_a_backlog_is_saved_in_steps_and_signed_only_at_its_end(casino, monkeypatch):
    monkeypatch.setattr(builder, "MAX_STEP", 100)
    fill(casino, 250)
    for size in (100, 200):
        tlog = casino.another_process().house.tlog
        assert (tlog.builder.step(), tlog.state.load().size, tlog.latest()) == (None, size, None)
    assert casino.house.tlog.update().root == root_of_log(casino)


def test_a_worker_waits_out_the_interval_that_another_began(casino, monkeypatch):
    monkeypatch.setattr("service.tlog.tree_store.INTERVAL_MS", 60_000)
    fill(casino, 1)
    casino.house.tlog.update()
    fill(casino, 1)
    other = casino.another_process().house
    assert grow_tree(other.tlog, other.log) > 0
    assert other.tlog.latest().size == 1


def test_workers_that_race_sign_only_the_logs_own_roots(casino, monkeypatch):
    monkeypatch.setattr(builder, "MAX_STEP", 40)

    def append_and_sign(process):
        return [fill(process, 30) or process.house.tlog.update() for _ in range(8)]

    with ThreadPoolExecutor(3) as threads:
        signed = list(threads.map(append_and_sign, [casino.another_process() for _ in range(3)]))
    leaves = [leaf_hash(entry) for entry in commit_hashes(casino)]
    assert all(each.root == root_of(leaves[: each.size]) for some in signed for each in some)
    assert casino.house.tlog.latest().size == 720


def test_a_rewritten_log_stops_the_signing_until_a_loss_is_declared(casino):
    won_at_croupier(casino)
    auditor, tlog = casino.auditor, casino.house.tlog
    casino.operator.patch("/v1/tables/main", {"settings": {"max_bet": 999}})
    honest = tlog.update()
    pay_wrongly(casino, 1)
    with pytest.raises(TreeMismatch, match=f"position {honest.size} has changed"):
        tlog.update()
    assert tlog.latest() == honest
    assert figures(auditor)["tlog_stopped",] == 1
    assert "No recovery explains" in auditor.get("/v1/witnesses")["error"]

    casino.another_process().house.recovery.report_loss("It was rewritten.")
    with capture_logs() as logged:
        declared = tlog.update()
    assert [each.get("checkpoint") for each in logged] == [honest.note]
    assert declared.origin != honest.origin
    assert declared.root == root_of_log(casino)
    assert figures(auditor)["tlog_stopped",] == 0


def test_no_worker_signs_a_rewritten_log_even_if_the_tree_was_deleted(casino):
    won_at_croupier(casino)
    tlog, store = casino.house.tlog, casino.house.store
    tlog.update()
    pay_wrongly(casino, 1)
    store.unlink(store.keys("tlog"))
    for worker in (tlog, casino.another_process().house.tlog):
        with pytest.raises(TreeMismatch, match="does not begin with"):
            worker.update()
    assert tlog.latest() is None
    assert "No recovery explains" in tlog.state.load().error


@pytest.mark.parametrize("is_writable", [True, False])
def test_signing_goes_on_if_the_data_folders_checkpoint_cannot_be_used(casino, is_writable):
    fill(casino, 1)
    casino.house.tlog.update()
    (file,) = casino.house.config.store.folder.glob("tlog/*")
    file.unlink()
    file.write_text("junk") if is_writable else file.mkdir()
    fill(casino, 1)
    published = casino.another_process().house.tlog.update()
    assert published.size == 2
    assert not is_writable or file.read_text() == published.note


def test_the_audit_finds_an_old_commit_that_is_not_the_one_in_the_tree(casino):
    won_at_croupier(casino)
    signed = casino.house.tlog.update()
    casino.deposit("bob", 1)
    assert_clean(casino)
    with rewritten(casino) as commits:
        commits[signed.size - 1]["salt"] = "0" * len(commits[signed.size - 1]["salt"])
    house = casino.another_process().house
    findings = audit_log(house.handler, house.projector, house.keyring).findings
    assert ("checkpoint_mismatch", signed.size) in [(each.code, each.position) for each in findings]


def test_a_saved_checkpoint_that_the_log_did_not_sign_is_not_built_on(casino):
    fill(casino, 5)
    store, origin = casino.house.store, casino.house.tlog.update().origin
    forged = Checkpoint(origin, 1, leaf_hash(commit_hashes(casino)[0]))
    store.call("HSET", store.key("tlog"), "checkpoint", Signer(origin, bytes(32)).sign(forged.text))
    with pytest.raises(TreeMismatch, match="saved checkpoint is not signed"):
        casino.another_process().house.tlog.update()


@pytest.mark.parametrize("tile", [b"", b"x" * 31, b"x" * 32])
def test_a_damaged_tile_stops_the_signing_and_a_rebuild_mends_it(casino, tile):
    fill(casino, 300)
    tlog, store = casino.house.tlog, casino.house.store
    before = tlog.update()
    store.call("HSET", store.key("tlog:tiles"), "1/0", tile)
    fill(casino, 1)
    with pytest.raises((TreeDamaged, TreeMismatch)):
        tlog.update()
    with pytest.raises(TreeDamaged):
        tlog.inclusion_proof(300)
    assert "Commits in the tree: 301." in succeed(casino.environ, "tlog", "rebuild")
    after = tlog.update()
    assert (after.origin, after.root) == (before.origin, root_of_log(casino))
    assert tlog.state.load().error is None


@pytest.mark.parametrize("hash", ["beef", "not hex"])
def test_a_commit_without_a_hash_is_not_put_in_the_tree(casino, hash):
    fill(casino, 3)
    with raw_entries(casino) as entries:
        entries[2]["hash"] = hash
    with pytest.raises(LogDamaged, match="position 2 has no hash"):
        casino.house.tlog.update()


def test_a_rebuild_finds_an_old_commit_that_was_rewritten(casino):
    won_at_croupier(casino)
    casino.deposit("bob", 1)
    casino.house.tlog.update()
    pay_wrongly(casino, 1)
    assert "does not begin with" in refusal(casino.environ, "tlog", "rebuild")


def test_full_tiles_move_to_the_archive_and_still_give_proofs(environ, tmp_path, monkeypatch):
    monkeypatch.setattr(tile_store, "TILES_IN_OBJECT", 2)
    environ |= {"REDFELT_ARCHIVE_URL": str(tmp_path / "archive")}
    with Casino.opened(environ) as casino:
        tlog, store = casino.house.tlog, casino.house.store
        fill(casino, 1024)
        tlog.update()
        succeed(environ, "archive", "--older-than", "0")
        assert store.call("HKEYS", tlog.state.tiles.key) == [b"1/0"]
        for _ in range(9):  # past the time that a stray is kept
            casino.clock.now += 86_400_000
            list(remove_strays(casino.house.log, casino.clock.now))
        fill(casino, 1)
        published, hashes = tlog.update(), commit_hashes(casino)
        assert parse_proof(tlog.inclusion_proof(600)).verify(hashes[599]) == published.checkpoint

        first, second = sorted((tmp_path / "archive").rglob("*.tiles"))
        shutil.copy(first, second)
        with pytest.raises(TreeDamaged, match="Tile 2 of level 0 is missing or damaged"):
            tlog.inclusion_proof(600)
        assert tlog.rebuild() == published
        succeed(environ, "archive")
        assert parse_proof(tlog.inclusion_proof(600)).verify(hashes[599]) == published.checkpoint


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (None, "cannot be read"),
        ("quorum w", "Line 1"),
        ("witness w KEY\nquorum w", "no usable URL"),
    ],
)
def test_a_bad_policy_stops_a_process_at_its_start(casino, tmp_path, policy, cause):
    if policy:
        (tmp_path / "policy").write_text(policy.replace("KEY", str(Cosigner("w").key)))
    with pytest.raises(SetupError, match=cause):
        casino.another_process(REDFELT_WITNESS_POLICY=str(tmp_path / "policy"))


def test_the_tree_covers_what_version_1_stored_and_archived(environ, tmp_path):
    write_private(tmp_path / "casino" / "secrets.json", format_1.frozen_bytes("secrets.json"))
    archive = shutil.copytree(format_1.HERE / "archive", tmp_path / "archive")
    environ = {"REDFELT_DATA_DIR": environ["REDFELT_DATA_DIR"], "REDFELT_ARCHIVE_URL": str(archive)}
    config = Config(environ | {"REDFELT_NAMESPACE": format_1.NAMESPACE})
    with PrivateRedis(config.store).running():
        store = open_store(config)
        format_1.load_store(store, format_1.frozen("redis.json.gz"))
        casino = SimpleNamespace(house=open_house(config))
        assert casino.house.log.catalogue.reach()[0] > 0
        assert casino.house.tlog.update().root == root_of_log(casino)
        store.close()
        casino.house.store.close()
