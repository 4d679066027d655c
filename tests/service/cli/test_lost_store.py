"""A data folder that has served a casino never begins another by accident."""

import shutil

import pytest

from events.errors import StoreError
from tests.service.cli.test_startup import private
from tests.service.storage.kit import refusal, run, succeed


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "casino"


@pytest.fixture
def here(folder):
    """The settings of a casino with a private Redis, which is not running."""
    environ = {"REDFELT_DATA_DIR": str(folder)}
    succeed(environ, "init")
    return environ


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def empty(store):
    store.unlink(store.keys(""))


@pytest.mark.parametrize("lost", ["redis/appendonlydir", "redis"])
def test_without_its_data_nothing_starts_and_nothing_changes_until_it_is_back(folder, here, lost):
    keys = succeed(here, "keys", "list")
    away = (folder / lost).rename(folder.parent / "away")
    before = files_in(folder)
    for command in ("init", "audit"):
        said = refusal(here, command)
        assert "redfelt restore FILE" in said
        assert "redfelt init --afresh" in said
    assert files_in(folder) == before
    away.rename(folder / lost)
    assert succeed(here, "keys", "list") == keys


def test_the_operator_key_alone_shows_that_there_was_a_casino(folder, here):
    shutil.rmtree(folder / "redis")
    shutil.rmtree(folder / "marks")
    assert "has served a casino" in refusal(here, "init")


def test_files_whose_manifest_is_lost_are_never_overwritten(folder, here):
    keys, manifest = succeed(here, "keys", "list"), private(folder).manifest
    manifest.unlink()
    before = files_in(manifest.parent)
    assert "manifest is missing" in refusal(here, "init")
    assert "manifest is missing" in refusal(here, "init", "--afresh")
    assert files_in(manifest.parent) == before
    manifest.write_text(
        "file appendonly.aof.1.base.rdb seq 1 type b\nfile appendonly.aof.1.incr.aof seq 1 type i\n"
    )
    assert succeed(here, "keys", "list") == keys


def test_a_backup_restores_into_the_folder_that_lost_its_data(folder, here):
    keys, file = succeed(here, "keys", "list"), folder.parent / "backup"
    succeed(here, "backup", file)
    shutil.rmtree(folder / "redis")
    succeed(here, "restore", file)
    assert succeed(here, "keys", "list") == keys


def test_beginning_afresh_keeps_the_old_key_and_never_empties_a_store(folder, here):
    old = (folder / "operator.key").read_text()
    shutil.rmtree(folder / "redis")
    shutil.copy(folder / "marks/redfelt@private", folder / "marks/redfelt@elsewhere")
    succeed(here, "init", "--afresh")
    assert [file.name for file in (folder / "marks").iterdir()] == ["redfelt@private"]
    new = (folder / "operator.key").read_text()
    assert (folder / "operator.key.1").read_text() == old != new
    succeed(here, "init", "--afresh")
    assert (folder / "operator.key").read_text() == new
    assert "Audited up to position 1." in succeed(here, "audit")


def test_a_redis_that_was_emptied_is_refused_by_new_and_running_processes(casino):
    casino.deposit("ann", 100)
    empty(casino.house.store)
    for command in ("init", "serve", "recover"):
        assert "The store is empty" in refusal(casino.environ, command)
    assert casino.house.store.keys("") == []
    with pytest.raises(StoreError, match="emptied"):
        casino.house.handler.read(lambda work: None)


def test_an_empty_redis_at_another_address_is_refused(here, redis_url, environ):
    elsewhere = here | {"REDFELT_REDIS_URL": redis_url}
    assert "Check REDFELT_REDIS_URL" in refusal(elsewhere, "init")
    succeed(elsewhere | {"REDFELT_NAMESPACE": environ["REDFELT_NAMESPACE"]}, "init")


@pytest.mark.parametrize(
    "step",
    [
        "service.startup.Keyring.create",
        "service.startup.House",
        "service.cli.first_key.create_key",
    ],
)
def test_a_first_start_that_was_interrupted_goes_on(folder, monkeypatch, step):
    def die(*_):
        raise KeyboardInterrupt

    here = {"REDFELT_DATA_DIR": str(folder)}
    with monkeypatch.context() as patch:
        patch.setattr(step, die)
        assert run(here, "init").exit_code == 1
    assert "Operator key:" in succeed(here, "init")


def test_a_first_start_that_died_before_redis_wrote_its_manifest_goes_on(folder):
    redis = private(folder)
    with redis.running():
        pass
    redis.manifest.unlink()
    assert "Operator key:" in succeed({"REDFELT_DATA_DIR": str(folder)}, "init")
