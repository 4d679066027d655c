"""No mistake in a flag, a setting or a file ends in a traceback."""

import gzip
import os
import threading
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import workers.main
from service.cli.commands import up
from service.cli.main import main
from service.settings import variable
from tests.format_1.kit import HERE, frozen_bytes
from tests.reference import commands, declared_settings

NOT_UTF_8 = "caf\udce9"
WORDS = ["nonsense", "-1", "1.5", "nan", "9" * 5000, NOT_UTF_8, "~no-such-user/x", "a\n/../b", "²"]
TIMES = ["0001-01-01", "9999-12-31T23:59:59-23:59", "Europe", "hex", "idna", "main/0", " ", ""]
# None of these can be looked up or reached.
HOSTS = [NOT_UTF_8, "é..é"]
URLS = ["redis://127.0.0.1:port", "redis://[", "unix:///dev/null/x", "unix:///dev/null/x?db=x"]
FILES = {
    "empty": b"",
    "binary": bytes(range(256)),
    "list": b"[]",
    "object": b"{}",
    "deep": b'{"x":' + b"[" * 100_000,
    "long number": b'{"format": 1' + b"0" * 5000 + b"}",
    "latin-1": b'{"format": "caf\xe9", "keys": [{"kid": "\xe9"}]}',
    "wrong shapes": b'{"format": 1, "keys": [1, {}], "master_keys": [1], "rounds": 1}',
    "no keys": b'{"keys": []}',
    "false token": b"eyJhIjoxfQ.eyJhIjoxfQ.AAAA",
    "gzip": gzip.compress(b'{"type": "redfelt.backup", "x":' + b"[" * 100_000 + b"\n"),
}
GOOD = {
    "backup": ["new.backup", "--overwrite"],
    "export": ["new.export", "--overwrite"],
    "keys create": ["--role", "auditor", "--name", "books"],
    "keys revoke": ["0" * 16],
    "par": ["red_dog"],
    "reapply": ["no keys"],
    "reconcile": ["good.csv", "--from", "2026-01-01"],
    "replay": ["main/1"],
    "restore": [str(HERE / "casino.backup")],
    "rng": ["red_dog", "--count", "1"],
    "secrets retire": ["0" * 12, "--at", "2026-01-01T00:00:00Z"],
    "verify": ["evidence.json"],
}
LEAVES = {
    context.command_path.removeprefix("redfelt "): context.command
    for context in commands()
    if not isinstance(context.command, click.Group)
}


@pytest.fixture
def run(casino, tmp_path, monkeypatch):
    """Runs a command in this process. One that would go on serving stops after its checks."""
    stopped = threading.Event()
    stopped.set()
    for module in (up, workers.main):
        monkeypatch.setattr(module, "stop_on_signal", lambda: stopped)
        monkeypatch.setattr(module, "log_everything", lambda: None)
    monkeypatch.setattr(os, "execve", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_bytes(content)
    Path("loop").symlink_to("loop")
    Path("good.csv").write_text("reference,player,type,currency,amount\n1,ann,deposit,EUR,1\n")
    Path("evidence.json").write_bytes(frozen_bytes("evidence.json.gz"))

    def run(name, *words, **settings):
        program, path = (LEAVES[name], []) if name == "redfelt-worker" else (main, name.split())
        environ = casino.environ | {"REDFELT_PORT": "0"} | settings
        return CliRunner().invoke(program, [*path, *words], env=environ)

    return run


def assert_no_crash(runs):
    crashes = [
        f"{tried!r:.100}: {done.exception!r:.200}"
        for tried, done in runs
        if not isinstance(done.exception, SystemExit | None)
        or (done.exit_code == 2 and "Error: " not in done.stderr)
    ]
    assert not crashes, "\n".join(crashes)


def mistakes_for(parameter):
    if parameter.name == "host":
        return HOSTS
    if isinstance(parameter.type, click.Path | click.File):
        return [*FILES, *WORDS[4:7], "missing", ".", "loop", "empty/inside", ""]
    if parameter.name == "data_dir":
        return [*WORDS[4:7], "empty", "loop"]
    return WORDS + TIMES


@pytest.mark.parametrize("name", LEAVES)
def test_a_mistaken_flag_or_file_gets_a_message(run, name):
    good, tries = GOOD.get(name, []), [["--no-such-flag"], ["one", "too", "many"]]
    for parameter in LEAVES[name].params:
        if isinstance(parameter, click.Argument):
            tries += [[*good[1:], "--", word] for word in mistakes_for(parameter)]
        elif not parameter.is_flag:
            tries += [[*good, parameter.opts[0], word] for word in mistakes_for(parameter)]
    assert_no_crash((words, run(name, *words)) for words in tries)


@pytest.mark.parametrize("name", ["serve", "redfelt-worker"])
def test_a_mistaken_setting_gets_a_message(run, name):
    urls, files = WORDS + URLS, [*WORDS, *FILES, ".", "loop"]
    special = {"host": HOSTS, "redis_url": urls, "queue_url": urls, "secrets_file": files}
    special["archive_url"] = [*WORDS, "loop", "s3://", "file://["]
    tries = [
        {variable(field.name): word}
        for field in declared_settings()
        for word in special.get(field.name, WORDS)
    ]
    assert_no_crash((settings, run(name, **settings)) for settings in tries)


@pytest.mark.parametrize("name", ["init", "redfelt-worker"])
def test_a_misspelt_variable_gets_a_warning_with_the_nearest_name_and_not_its_value(run, name):
    done = run(name, REDFELT_REDDIS_URL="hunter2", redfelt_port="1")
    assert done.exit_code == 0
    assert "REDDIS_URL is not a setting, and is ignored. The nearest is REDFELT_REDIS_URL." in (
        done.stderr
    )
    assert "redfelt_port is not a setting, and is ignored. The nearest is REDFELT_PORT." in (
        done.stderr
    )
    assert "hunter2" not in done.output


def test_every_flag_has_help_and_no_summary_is_cut_short():
    for context in commands():
        flags = [p for p in context.command.params if isinstance(p, click.Option)]
        assert [flag.name for flag in flags if not flag.help] == []
        assert "..." not in context.get_help().partition("Commands:")[2]
