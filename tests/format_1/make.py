"""Made the files in this folder with Redfelt 1.0.0. NEVER RUN IT AGAIN FOR FORMAT 1.

They are what that release wrote, and files from a later one would prove nothing. It is kept as
their record, and as a pattern for another format's, so it need not follow the code.
"""

import gzip
import json
import shutil
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from unittest import mock

from service.access import keys
from service.reports import generation
from service.reports.requests import request_daily_reports
from service.settings.store import StoreSettings
from service.storage.private_redis import PrivateRedis
from tests.events.archive.kit import DAY, run
from tests.format_1.kit import HERE, NAMESPACE, answer, dump_store
from tests.kit import Casino
from tests.service.reports.kit import ask, made
from tests.service.storage.kit import succeed

SETTINGS = {
    "REDFELT_NAMESPACE": NAMESPACE,
    "REDFELT_WEBHOOK_ALLOW_PRIVATE": "true",
    "REDFELT_DAILY_REPORTS": "ledger",
}


def play_red_dog(casino, ann, bob):
    casino.table()
    casino.table("dealt", dealing="croupier")
    for table in ("main", "dealt"):
        ann.buy_in(1000, table)
        bob.buy_in(1000, table)
    ann.act("bet", amount=50, client_seed="lucky")
    ann.act("withdraw")
    casino.play([ann, bob], rounds=2)
    ann.act("bet", amount=100)
    casino.operator.post("/v1/tables/main/rounds/3/void", {"reason": "Un café renversé."})
    for player in (ann, bob):
        player.act("bet", "dealt", amount=100)
    casino.deal("4h Qs", "dealt")
    casino.operator.patch("/v1/tables/dealt", {"settings": {"max_bet": 500}})
    ann.act("raise", "dealt", amount=50)
    assert ann.send("POST", ann.actions_path("dealt"), {"type": "stand"}).status_code == 409
    bob.act("stand", "dealt")
    casino.deal("9c", "dealt")


def play_red_carpet(casino, ann, bob):
    """One match is played, and one is left to play itself out."""
    casino.table("carpet", "red_carpet", target_score=1, bidding_points=3, rake_bps=333)
    for player in (ann, bob):
        player.buy_in(1000, "carpet")
    casino.play([ann, bob], "carpet")
    casino.operator.patch("/v1/tables/carpet", {"settings": {"target_score": 60}})
    for player in (ann, bob):
        player.act("bet", "carpet", amount=100)
    while not (away := [p for p in ann.view("carpet")["round"]["players"] if p["away"]]):
        casino.wait(15_000)
    (ann, bob)[away[0]["seat"] - 1].act("resume", "carpet")
    for player in (ann, bob):
        player.cash_out("carpet")
    casino.wait(15_000)


def keep_the_books(casino, ann, bob):
    operator = casino.operator
    operator.post("/v1/currencies", {"code": "FUN", "decimals": 0})
    hook = operator.post("/v1/webhooks", {"url": "http://127.0.0.1:9/redfelt"})["id"]
    operator.post(f"/v1/webhooks/{hook}/redeliveries", {})
    operator.ok("DELETE", f"/v1/webhooks/{hook}")
    id = ann.post("/v1/tables/dealt/rounds/1/disputes", {"complaint": "Misdealt."})["id"]
    casino.support.post(f"/v1/disputes/{id}/notes", {"note": "The camera agrees."})
    upheld = {"outcome": "upheld", "reason": "It was.", "award": 100}
    operator.post(f"/v1/disputes/{id}/resolution", upheld)
    withdrawal = {"reference": "out-1", "currency": "EUR", "amount": 500}
    operator.post("/v1/players/ann/withdrawals", withdrawal)
    ann.ok("PUT", "/v1/players/ann/limits", {"currency": "EUR", "daily": 50_000})
    bob.post("/v1/players/bob/exclusions", {"permanent": True})
    operator.ok("DELETE", "/v1/players/bob/sessions")
    known = casino.house.handler.read(keys.all_keys).values()
    succeed(casino.environ, "keys", "revoke", next(k.id for k in known if k.role == "croupier"))


def make_reports(casino):
    house, stopped = casino.house, threading.Event()
    stopped.set()
    doomed = ask(casino, "rtp")
    generation.make(house.handler, house.projector, house.keyring, doomed, stopped)
    with mock.patch.object(generation, "_run", side_effect=KeyboardInterrupt):
        for _ in range(generation.MAX_ATTEMPTS + 1):
            with suppress(KeyboardInterrupt):
                generation.make(
                    house.handler, house.projector, house.keyring, doomed, threading.Event()
                )
    assert request_daily_reports(house.handler, house.config.reports)
    for report in casino.auditor.items("/v1/reports"):
        generation.make(
            house.handler, house.projector, house.keyring, report["id"], threading.Event()
        )
    return made(casino, "evidence")["id"]


def paths(staff):
    """What a restore must not change, so nothing of the table `open` or of its player."""
    yield from ("/.well-known/jwks.json", "/v1/currencies", "/v1/checkpoints")
    for kind in ("disputes", "reports"):
        yield from (f"/v1/{kind}/{item['id']}" for item in staff.items(f"/v1/{kind}"))
    for player in ("ann", "bob"):
        yield from (f"/v1/players/{player}{end}" for end in ("", "/ledger", "/rounds", "/limits"))
    yield "/v1/players/ann/transactions/out-1"
    for table in ("main", "dealt", "carpet"):
        yield from (f"/v1/tables/{table}{end}" for end in ("", "/events", "/ledger", "/rounds"))
        for round in staff.items(f"/v1/tables/{table}/rounds"):
            path = f"/v1/tables/{table}/rounds/{round['number']}"
            yield from (path, f"{path}/replay", f"{path}/audit")
    yield "/v1/tables/carpet/rounds/1/replay?seat=1"


def save(name, content, folder=HERE):
    content = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
    (folder / name).write_bytes(gzip.compress(content, mtime=0) if name[-3:] == ".gz" else content)


def make(casino, archive):
    ann, bob = casino.player("ann", name="Ånn"), casino.player("bob")
    play_red_dog(casino, ann, bob)
    run(casino)
    play_red_carpet(casino, ann, bob)
    casino.house.recovery.report_loss("A disk was put back.")
    keep_the_books(casino, ann, bob)
    for table in ("main", "dealt", "carpet"):
        casino.operator.patch(f"/v1/tables/{table}", {"status": "closed"})
    casino.wait(DAY)
    staff, evidence = casino.auditor, make_reports(casino)
    run(casino)
    casino.table("open", deal_when_all_bet=False)
    cy = casino.seated("cy", table="open")
    cy.act("bet", "open", amount=100)
    save("checkpoint.json", staff.post("/v1/checkpoints"))
    save("jwks.json", staff.get("/.well-known/jwks.json"))
    save("receipt.json", staff.get("/v1/tables/carpet/rounds/1/receipt"))
    save("evidence.json.gz", staff.send("GET", f"/v1/reports/{evidence}?format=evidence").data)
    save("answers.json.gz", {path: answer(staff, path) for path in paths(staff)})
    tokens = {"auditor": staff.token, "operator": casino.operator.token, "cy": cy.token}
    save("scene.json", {"now": casino.clock.now, "tokens": tokens})
    save("secrets.json", casino.house.keyring.path.read_bytes())
    save("redis.json.gz", dump_store(casino.house.store))
    shutil.copytree(archive, HERE / "archive")
    succeed(casino.environ, "backup", HERE / "casino.backup")


if __name__ == "__main__":
    if (HERE / "casino.backup").exists():
        sys.exit("Format 1 is frozen. Its files are never made again.")
    with tempfile.TemporaryDirectory() as folder:
        private, archive = PrivateRedis(StoreSettings(data_dir=folder)), Path(folder, "archive")
        places = {"DATA_DIR": folder, "REDIS_URL": private.url, "ARCHIVE_URL": str(archive)}
        environ = SETTINGS | {f"REDFELT_{name}": place for name, place in places.items()}
        with private.running(), Casino.opened(environ) as casino:
            make(casino, archive)
