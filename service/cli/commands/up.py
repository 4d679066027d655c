"""`redfelt up`: everything on one machine."""

import fcntl
import http.client
from collections.abc import Iterator
from contextlib import closing, contextmanager

import click
from msgspec.structs import replace

from service.api.server.gunicorn import API, default_workers, gunicorn_command, listen, python
from service.cli.first_key import ensure_operator_key
from service.cli.supervisor import Child, stop_all, supervise
from service.demo.tables import open_demo_tables
from service.house import House
from service.process import flags
from service.process.logs import log_everything
from service.process.stopping import stop_on_signal
from service.process.workers import WORKERS
from service.settings import SetupError
from service.settings.config import Config
from service.settings.store import StoreSettings
from service.signing.rotation import require_keys
from service.startup import running_redis, visit
from service.storage.job_queue import connect_queue
from service.storage.private_redis import PrivateRedis

HOST = "127.0.0.1"


@click.command("up")
@flags.data_dir
@flags.port
@click.option(
    "--demo",
    is_flag=True,
    default=None,
    help="Open play-money tables, with bots. Also REDFELT_DEMO.",
)
def command(data_dir: str | None, port: int | None, demo: bool | None) -> None:
    """Run the API on 127.0.0.1, the workers, and a private Redis.

    The first start makes the secrets, and writes an operator key to operator.key in the data
    folder. With REDFELT_REDIS_URL set, that Redis is used instead of a private one.
    """
    config = flags.config(data_dir=data_dir, port=port, demo=demo, host=HOST)
    config.check()
    store, server = config.store, config.server
    connect_queue(config.queue, store)  # a bad URL fails here, not in the jobs worker
    stop = stop_on_signal()
    log_everything()
    with (
        listen(HOST, server.port) as listener,
        _folder_lock(store),
        _opened(config) as (house, redis),
    ):
        lines = [ensure_operator_key(house.handler, house.config.store)]
        bound = listener.getsockname()[1]
        application, workers = API, _workers(config)
        if house.config.demo.demo:
            lines.append(f"Play-money tables: {', '.join(open_demo_tables(house.handler))}")
            lines.append(f"Play at http://{HOST}:{bound}/play")
            # Another application, not a setting, so that `redfelt serve` can never give out chips.
            application = "service.demo.app:application()"
            bots = [*python("service.demo.bots"), f"{HOST}:{bound}"]
            workers.append(Child("bots", bots, config.environ))
        # Redis and the workers need a core too, and every API process repeats the feed's work.
        server = replace(server, web_workers=server.web_workers or max(1, default_workers() - 1))
        gunicorn = gunicorn_command(server, listener, application)
        api = Child("api", gunicorn, config.environ, [listener.fileno()])
        children = [api, *workers]
        is_announced = False
        try:
            for _ in supervise(children, redis, store, stop):
                if is_announced:
                    continue
                if api.deaths:
                    raise SetupError("The API did not start. Its messages are above.")
                if _is_ready(bound):
                    click.echo("\n".join([f"Redfelt is up at http://{HOST}:{bound}", *lines]))
                    is_announced = True
        finally:
            stop_all(children)


@contextmanager
def _opened(config: Config) -> Iterator[tuple[House, PrivateRedis | None]]:
    with running_redis(config, create=True) as redis, visit(config, create=True) as house:
        require_keys(house.store, house.keyring)
        yield house, redis


def _workers(config: Config) -> list[Child]:
    return [Child(name, [*python("workers"), name], config.environ) for name in WORKERS]


def _is_ready(port: int) -> bool:
    with closing(http.client.HTTPConnection(HOST, port, timeout=1)) as connection:
        try:
            connection.request("GET", "/readyz")
            response = connection.getresponse()
            # Play can go on while the disk of the archive or the data folder is full.
            return response.status == 200 or b'"disk_full"' in response.read()
        except (OSError, http.client.HTTPException):
            return False


@contextmanager
def _folder_lock(store: StoreSettings) -> Iterator[None]:
    store.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (store.folder / "up.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(
                f"`redfelt up` is already running on {store.folder}. "
                "Stop it, or choose another --data-dir."
            ) from None
        yield
