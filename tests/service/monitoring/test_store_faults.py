"""Each way in which Redis refuses is named, and none is taken for damage."""

import random
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
from redis import Redis, RedisError, ResponseError

from events.errors import explained
from service.access.keys import revoke_key
from service.api.app import create_app
from service.audit import checkpoint_checks, index_checks
from service.audit.auditor import Auditor
from service.audit.closes.reading import Closes
from service.audit.index_digests import IndexDigests
from service.audit.rules.findings import Findings
from service.commands.request import SYSTEM, Request
from service.settings.config import Config
from service.signing.checkpoints import sign_checkpoint
from service.startup import reopen_house
from service.storage.private_redis import find_server
from tests.kit import Client
from tests.running import eventually, free_port
from tests.service.monitoring.kit import family, faults, figures
from tests.service.storage.kit import own_casino

TOKEN = "a-token-for-the-scraper-alone"


@pytest.fixture
def own(tmp_path):
    with own_casino(tmp_path, REDFELT_METRICS_TOKEN=TOKEN) as (casino, redis):
        casino.deposit("ann", 100)
        yield casino, redis.private


@contextmanager
def configured(call, name, value):
    before = call("CONFIG", "GET", name)[1]
    call("CONFIG", "SET", name, value)
    try:
        yield
    finally:
        call("CONFIG", "SET", name, before)


@contextmanager
def failed_snapshot(call, private):
    (private.folder / "dump.rdb").mkdir()  # a snapshot cannot take its name
    with configured(call, "save", "3600 1"):
        call("BGSAVE")
        eventually(lambda: call("INFO")["rdb_last_bgsave_status"] == "err")
        yield
        (private.folder / "dump.rdb").rmdir()
        call("BGSAVE")
        eventually(lambda: call("INFO")["rdb_last_bgsave_status"] == "ok")


def memory_limit(call, private):
    return configured(call, "maxmemory", 1)


def missing_replica(call, private):
    return configured(call, "min-replicas-to-write", 1)


@contextmanager
def demotion(call, private):
    call("REPLICAOF", "127.0.0.1", free_port())
    try:
        yield
    finally:
        call("REPLICAOF", "NO", "ONE")


@contextmanager
def denied_append(call, private):
    call("ACL", "SETUSER", "default", "-xadd")
    yield
    call("ACL", "SETUSER", "default", "+xadd")


@contextmanager
def endless_script(call, private):
    def run():
        with Redis.from_url(private.url, socket_timeout=None) as other, suppress(ResponseError):
            other.eval("while true do end", 0)

    def is_busy():
        try:
            admin.ping()
        except ResponseError:
            return True

    admin = Redis.from_url(private.url, protocol=2)  # the store sends nothing to a busy Redis
    admin.config_set("busy-reply-threshold", 10)
    script = threading.Thread(target=run)
    script.start()
    try:
        eventually(is_busy)
        yield
    finally:
        admin.script_kill()
        admin.close()
        script.join()


@pytest.mark.parametrize(
    ("trouble", "cause", "word"),
    [
        (failed_snapshot, "cannot_save", "MISCONF"),
        (memory_limit, "out_of_memory", "OOM"),
        (missing_replica, "no_replicas", "NOREPLICAS"),
        (demotion, "read_only", "READONLY"),
        (denied_append, "no_permission", "NOPERM"),
        (endless_script, "busy", "BUSY"),
    ],
)
def test_a_redis_that_takes_no_write_is_not_ready_and_says_why(own, trouble, cause, word):
    casino, private = own
    deposit = {"reference": "a", "currency": "EUR", "amount": 1}
    with trouble(casino.house.store.call, private):
        for path in ("/readyz", "/readyz?scope=process"):
            answer = casino.anyone.send("GET", path)
            assert (answer.status_code, answer.json["code"]) == (503, "unavailable")
            assert word in answer.json["detail"]
        refused = casino.operator.send("POST", "/v1/players/ann/deposits", deposit)
        assert (refused.status_code, word in refused.json["detail"]) == (503, True)
        assert faults(figures(Client(casino, TOKEN))) == [cause]
    assert casino.anyone.get("/readyz", scope="process") == {"status": "ready"}
    assert faults(figures(casino.operator)) == []


def test_a_redis_that_can_only_be_read_still_gives_its_figures(own):
    casino, private = own
    with failed_snapshot(casino.house.store.call, private):
        found = figures(casino.operator)
    assert (found["redis_up",], found["redis_last_save_ok",]) == (1, 0)
    assert found["log_position",] == casino.house.log.position()


def test_a_redis_that_could_lose_data_is_not_ready_and_says_why(own):
    casino, private = own
    assert figures(casino.operator)["redis_durability_confirmed",] == 1
    with Redis.from_url(private.url) as admin:
        admin.config_set("appendfsync", "no")
        casino.house.store.durability.expire()
        assert "appendfsync always" in casino.anyone.send("GET", "/readyz").json["detail"]
        assert faults(figures(casino.operator)) == ["not_durable"]
        admin.config_set("appendfsync", "always")
        admin.execute_command("ACL", "SETUSER", "default", "-config")
    casino.house.store.durability.expire()
    found = figures(casino.operator)
    assert (found["redis_durability_confirmed",], faults(found)) == (0, [])


def test_a_redis_that_is_loading_is_named(own, tmp_path):
    casino, private = own
    store, rng = casino.house.store, random.Random(0)
    store.redis.mset({f"ballast:{number}": rng.randbytes(2000) for number in range(600)})
    store.call("SAVE")
    socket = tmp_path.parent / "slow.sock"
    options = ["--port", "0", "--unixsocket", socket, "--dir", private.folder, "--save", ""]
    slowly = ["--key-load-delay", "100000", "--loading-process-events-interval-bytes", "1024"]
    with subprocess.Popen([find_server(), *options, *slowly], stdout=subprocess.DEVNULL) as slow:
        try:
            eventually(socket.exists)
            environ = casino.environ | {"REDFELT_REDIS_URL": f"unix://{socket}"}
            client = create_app(reopen_house(Config(environ))).test_client()
            eventually(lambda: "LOADING" in client.get("/readyz").json["detail"])
        finally:
            slow.kill()


def test_a_refusal_is_named_inside_a_pipeline_whatever_the_command_quotes(own):
    casino, private = own
    store = casino.house.store
    with memory_limit(store.call, private), pytest.raises(RedisError) as raised:
        store.redis.pipeline(transaction=False).set("name", "MISCONF").execute()
    assert explained(raised.value).startswith("Redis has reached its memory limit")


def test_asking_for_readiness_writes_nothing(tmp_path):
    with own_casino(tmp_path) as (casino, redis):
        size = redis.size()
        casino.anyone.get("/readyz", scope="process")
        assert redis.size() == size


def test_a_busy_redis_stops_an_audit_and_is_no_finding(own):
    casino, private = own
    log, findings = casino.house.log, Findings()
    auditor, end = Auditor(log), log.position()
    walk = auditor.walk
    for entry in log.scan(0, end):
        walk.step(entry)
    walk.close()
    stream = next(iter(walk.heads))
    checks = [
        lambda: index_checks.IndexChecks(log, walk, end, findings, {}).check_all(),
        lambda: index_checks.sound_indexes(log, end, IndexDigests()),
        lambda: index_checks._listed(log.scan_stream(stream, 0, 1), stream),
        lambda: index_checks._is_after(log.scan_stream(stream, 0, 1), end),
        lambda: checkpoint_checks.CheckpointChecks(log, {}, (), auditor, findings).finish(end),
        lambda: Closes(log, casino.house.keyring),
    ]
    with endless_script(casino.house.store.call, private):
        for check in checks:
            with pytest.raises(ResponseError, match="BUSY"):
                check()
    assert findings.count == 0


def test_the_metrics_say_that_redis_is_down_to_the_token_and_to_known_staff(own):
    casino, private = own
    staff, player, revoked = casino.operator, casino.player("bob"), casino.staff("auditor")
    revoke_key(casino.house.handler, Request(SYSTEM), revoked.token.split("_")[1])
    casino.house.credentials.recheck()
    casino.house.store.redis.shutdown()
    eventually(lambda: not private.is_running())
    for client in (Client(casino, TOKEN), staff):
        found = figures(client)
        assert (found["redis_up",], faults(found)) == (0, ["unreachable"])
        assert set(family(found, "disk_free_bytes")) == {("redis",), ("data",), ("archive",)}
        assert ("log_position",) not in found
    for client in (casino.anyone, player, revoked, Client(casino, staff.token[:-4] + "0000")):
        assert client.send("GET", "/metrics").status_code in (401, 403, 503)
    private.ensure()
    assert figures(staff)["redis_up",] == 1


def test_a_damaged_key_costs_only_the_figures_that_need_it(casino):
    casino.deposit("ann", 1)
    assert figures(casino.operator)["scrape_complete",] == 1
    casino.house.store.call("SET", casino.house.store.key("verdicts"), "no hash")
    found = figures(casino.operator)
    assert (found["scrape_complete",], found["redis_up",]) == (0, 1)
    assert found["log_position",] == casino.house.log.position()


def test_a_damaged_position_does_not_fail_the_scrape(casino):
    scraper = Client(casino.another_process(REDFELT_METRICS_TOKEN=TOKEN), TOKEN)
    casino.house.store.call("HSET", casino.house.store.key("meta"), "position", "x")
    found = figures(scraper)
    assert (found["scrape_complete",], found["workers", "timers"]) == (0, 0)


def test_stalled_checkpoints_can_be_told_from_an_idle_casino(casino):
    def age_and_lag():
        found = figures(casino.operator)
        return found.get(("checkpoint_age_seconds",)), found["checkpoint_lag_commits",]

    assert age_and_lag() == (None, casino.house.log.position())
    casino.deposit("ann", 1)
    sign_checkpoint(
        casino.house.handler,
        casino.house.recovery.loss_detector,
        casino.house.keyring,
        Request(SYSTEM),
    )
    casino.clock.now += 90_000
    assert age_and_lag() == (90, 0)
    casino.deposit("ann", 1)
    assert age_and_lag() == (90, 1)
