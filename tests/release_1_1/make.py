"""Made the files in frozen/ with Redfelt 1.1.0. NEVER RUN IT AGAIN ONCE 1.1.0 IS RELEASED.

They are what that release wrote and offered, and files from later code would prove nothing. It is
kept as their record, so it need not follow the code.
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

from casino.times import timestamp
from service.commands.compatibility import NEW_EVENTS
from service.settings.store import StoreSettings
from service.storage.private_redis import PrivateRedis
from service.version import VERSION
from service.witnesses.cosigning import cosign_now
from tests.events.archive.kit import run as archive
from tests.format_1 import make as format_1
from tests.format_1.demands import demands
from tests.format_1.kit import answer, dump_store
from tests.kit import Casino
from tests.release_1_1.history import WIDE_ID, the_first_day, the_second_day
from tests.release_1_1.kit import BACKUPS, FROZEN, NAMESPACE, digests, policy_file
from tests.release_1_1.surface import metrics, surface
from tests.service.storage.kit import succeed
from tests.service.witnesses.kit import FakeWitness
from tests.wallet import served_wallet

save = partial(format_1.save, folder=FROZEN)


def save_lines(name, lines):
    save(name, "".join(f"{line}\n" for line in lines).encode())


def lasting_paths(staff):
    """What a restore must not change."""
    yield from format_1.paths(staff)
    yield from ("/v1/closes", "/v1/keys", "/v1/tables/solo", "/v1/tables/solo/copies")
    for player in ("hal", "ivy", "jo", WIDE_ID):
        yield from (f"/v1/players/{player}{end}" for end in ("", "/ledger", "/rounds"))
    yield from ("/v1/transfers?player=jo", "/v1/staff-actions?table=solo")
    yield from (f"/v1/tables/seamless/rounds/{number}/transfers" for number in range(1, 6))


def downloads(staff):
    """The paths of the reports' files."""
    for report in staff.items("/v1/reports"):
        if report["status"] == "done":
            path = f"/v1/reports/{report['id']}"
            lists = [f"lists/{name}" for name in staff.get(path).get("lists") or ()]
            for end in ("evidence",) if report["kind"] == "evidence" else ("csv", "html", *lists):
                yield f"{path}/{end}"


def save_what_outsiders_keep(casino, second_day):
    staff, round = casino.auditor, "/v1/tables/carpet/rounds/1"
    save("checkpoint.json", staff.post("/v1/checkpoints"))
    succeed(casino.environ, "export", FROZEN / "whole.export")
    succeed(casino.environ, "export", FROZEN / "from_a_close.export", "--from", second_day)
    casino.house.tlog.update()
    cosign_now(casino.house.tlog)
    save("tlog.checkpoint", staff.send("GET", "/tlog/checkpoint?witnessed=true").data)
    save("jwks.json", staff.get("/.well-known/jwks.json"))
    save("receipt.json", staff.get(f"{round}/receipt", seat=1))
    save("commitment.json", staff.get(f"{round}/commitment"))
    save("evidence.json", staff.get("/v1/tables/dealt/rounds/1/evidence"))


def save_the_answers(casino):
    staff, store = casino.auditor, casino.house.store
    # These expire, in a backup too, so no answer may show them.
    store.unlink(store.keys("refused"))
    save("answers.json.gz", {path: answer(staff, path) for path in lasting_paths(staff)})
    save("downloads.json", digests(staff, downloads(staff)))
    paths = ("/v1/events", "/v1/transfers", "/v1/webhooks", "/v1/tables/open", "/v1/tables/match")
    paths += tuple(
        f"/v1/webhooks/{it['id']}/deliveries" for it in casino.operator.items("/v1/webhooks")
    )
    save("answers_in_place.json.gz", {path: answer(casino.operator, path) for path in paths})
    tree = ("checkpoint", "checkpoint?witnessed=true", "key", "tile/0/000", "tile/entries/000")
    save("tree.json", digests(staff, [f"/tlog/{path}" for path in tree]))


def make(casino, wallet, folder):
    the_first_day(casino, wallet)
    casino.house.tlog.update()
    archive(casino)
    succeed(casino.environ, "backup", BACKUPS[0])
    second_day = timestamp(casino.clock.now)
    players = the_second_day(casino, wallet)
    save_what_outsiders_keep(casino, second_day)
    succeed(casino.environ, "backup", BACKUPS[1], "--since", BACKUPS[0])
    save_the_answers(casino)
    save("redis.json.gz", dump_store(casino.house.store))
    shutil.copytree(folder / "archive", FROZEN / "archive")
    shutil.copytree(folder / "tlog", FROZEN / "tlog")
    save("secrets.json", casino.house.keyring.path.read_bytes())
    tokens = {role: getattr(casino, role).token for role in ("auditor", "operator")}
    tokens |= {player.id: player.token for player in players}
    save("scene.json", {"now": casino.clock.now, "tokens": tokens, "new_events": NEW_EVENTS})
    save_lines("metrics.txt", metrics(casino))
    save_lines("surface.txt", surface())
    save_lines("demands.jsonl", map(json.dumps, sorted(demands().items())))


@contextmanager
def on_the_casinos_clock(casino):
    """The command line goes by the machine's clock and Redis's, and would date commits today."""
    with (
        mock.patch("time.time_ns", side_effect=lambda: casino.clock.now * 1_000_000),
        mock.patch("service.clock.sources.redis_clock", side_effect=lambda _: casino.clock.now),
    ):
        yield


def main():
    shutil.rmtree(FROZEN, ignore_errors=True)
    FROZEN.mkdir()
    with tempfile.TemporaryDirectory() as folder, served_wallet() as wallet, FakeWitness("w") as w:
        save_lines("policy.txt", [f"witness w {w.key}", "quorum w"])
        redis = PrivateRedis(StoreSettings(data_dir=folder))
        settings = {
            "REDFELT_NAMESPACE": NAMESPACE,
            "REDFELT_DATA_DIR": folder,
            "REDFELT_REDIS_URL": redis.url,
            "REDFELT_ARCHIVE_URL": f"{folder}/archive",
            "REDFELT_WITNESS_POLICY": policy_file(w, Path(folder)),
            "REDFELT_LARGE_WIN_BY_CURRENCY": "EUR=1",
        }
        with (
            redis.running(),
            Casino.opened(format_1.SETTINGS | wallet.settings | settings) as casino,
            closing(casino.house.wallet),
            on_the_casinos_clock(casino),
        ):
            make(casino, wallet, Path(folder))


if __name__ == "__main__":
    if VERSION != "1.1.0" or (FROZEN.exists() and sys.argv[1:] != ["--replace"]):
        sys.exit("These files are frozen. Only before 1.1.0 is released may --replace make them.")
    main()
