"""The peer's stores. Each gives the library's settings, once it is sure that commits are synced."""

import os
import secrets
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

from tests.benchmarks.machine import Failed, process, wait_for


@contextmanager
def sqlite(folder):
    # The library turns WAL on, and leaves `synchronous` at the build's default.
    with closing(sqlite3.connect(folder / "peer.db")) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("CREATE TABLE probe (x)")
        if connection.execute("PRAGMA synchronous").fetchone()[0] != 2:
            raise Failed("This build of SQLite does not default to synchronous=FULL.")
    yield {
        "PERSISTENCE_MODULE": "eventsourcing.sqlite",
        "SQLITE_DBNAME": str(folder / "peer.db"),
        "SQLITE_LOCK_TIMEOUT": "30",
        "PEER_SECRET": secrets.token_hex(32),
    }


def postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if found := shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, debian)])):
        return found
    raise Failed(f"There is no {name} program. Install PostgreSQL, or pass --store sqlite.")


@contextmanager
def postgres(folder):
    """A new cluster on a Unix socket, as Redfelt's Redis is."""
    import psycopg  # here, so that SQLite alone needs no driver

    cluster, owner = folder / "postgres", {}
    cluster.mkdir(mode=0o700)
    if os.getuid() == 0:  # it refuses to run as root
        owner = {"user": "nobody", "extra_groups": [], "cwd": cluster}
        folder.chmod(0o711)
        shutil.chown(cluster, "nobody")
    initdb = [postgres_program("initdb"), cluster, "-U", "peer", "-A", "trust", "--no-sync"]
    made = subprocess.run([*initdb, "-E", "UTF8", "--locale=C"], capture_output=True, **owner)
    if made.returncode:
        raise Failed(f"initdb failed: {made.stderr.decode()}")
    options = ["listen_addresses=", "fsync=on", "synchronous_commit=on", "shared_buffers=256MB"]
    command = [postgres_program("postgres"), "-D", cluster, "-k", cluster, "-p", "5432"]
    command += [f"--{option}" for option in options]

    def is_up():
        try:
            psycopg.connect(host=str(cluster), port=5432, user="peer", dbname="postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    with process(command, folder / "postgres.out", stop=signal.SIGQUIT, **owner) as server:
        wait_for(is_up, server)
        yield {
            "PERSISTENCE_MODULE": "eventsourcing.postgres",
            "POSTGRES_HOST": str(cluster),
            "POSTGRES_PORT": "5432",
            "POSTGRES_DBNAME": "postgres",
            "POSTGRES_USER": "peer",
            "POSTGRES_PASSWORD": "unused",
            "POSTGRES_POOL_SIZE": "8",
            "PEER_SECRET": secrets.token_hex(32),
        }


STORES = {"sqlite": sqlite, "postgres": postgres}
TITLES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}
