import secrets

import pytest
from redis.connection import AbstractConnection
from werkzeug.routing import Rule

from service.process.collecting import collect_less, freeze_heap
from service.process.logs import configure_logs
from service.settings.store import StoreSettings
from service.storage.private_redis import PrivateRedis
from tests.kit import Casino

# These take longest. Begun last, they would leave a core idle at the end of the run.
SLOWEST = (
    "tests/drills/",
    "tests/contract/",
    "tests/system/",
    "tests/upgrade/",
    "tests/service/web/",
    "tests/service/cli/",
)


def pytest_configure():
    collect_less()
    configure_logs({})  # structlog's default draws each traceback with rich, which is slow


def pytest_collection_finish():
    freeze_heap()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(SLOWEST))


@pytest.fixture(scope="session", autouse=True)
def _url_builders_compiled_once():
    """Werkzeug compiles the same two functions for each route of each test's app, which is slow."""
    compiled, compile_builder = {}, Rule._compile_builder

    def cached(rule, append_unknown=True):
        key = rule.rule, append_unknown, repr(rule.defaults)
        if key not in compiled:
            compiled[key] = compile_builder(rule, append_unknown)
        return compiled[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "_compile_builder", cached)
        yield


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    """A real, durable Redis, shared by the tests that do not stop it."""
    private = PrivateRedis(StoreSettings(data_dir=str(tmp_path_factory.mktemp("redis"))))
    with private.running():
        yield private.url


@pytest.fixture
def environ(redis_url, tmp_path):
    """The settings of a new, empty casino."""
    return {
        "REDFELT_REDIS_URL": redis_url,
        "REDFELT_NAMESPACE": f"test-{secrets.token_hex(6)}",
        "REDFELT_DATA_DIR": str(tmp_path / "casino"),
    }


@pytest.fixture
def casino(environ):
    with Casino.opened(environ) as casino:
        yield casino


@pytest.fixture
def times_sent(monkeypatch):
    """How often a word has gone to Redis. Valkey's own counts leave out a call that never ended."""
    sent, send = [], AbstractConnection.send_packed_command

    def noting(connection, command, *args, **options):
        sent.append(b"".join(command))
        return send(connection, command, *args, **options)

    monkeypatch.setattr(AbstractConnection, "send_packed_command", noting)
    return lambda word: b"".join(sent).count(word)
