"""Reading streams, from the test client or from real API processes."""

import json
import re
import subprocess
from contextlib import contextmanager

from tests.running import REDFELT, clean_environ

STREAM = "/v1/tables/main/stream"


def updates_in(chunks):
    """Each message's update. It checks that messages are unnamed and that `id` is the version."""
    pending, quiet = b"", 0
    for chunk in chunks:
        *messages, pending = (pending + chunk).split(b"\n\n")
        for message in messages:
            lines = [line for line in message.decode().split("\n") if not line.startswith(":")]
            fields = dict(line.split(": ", 1) for line in lines)
            assert set(fields) <= {"id", "data", "retry"}
            quiet = 0 if "data" in fields else quiet + 1
            assert quiet < 600, "Nothing came but heartbeats."
            if "data" in fields:
                update = json.loads(fields["data"])
                assert fields["id"] == str(update["version"])
                yield update


def until(updates, version):
    seen = [next(updates)]
    while seen[-1]["version"] < version:
        seen.append(next(updates))
    return seen


@contextmanager
def serving(casino, port=0, **settings):
    """`redfelt serve` on the casino's store. Gives the process, with a `url` and its own group."""
    environ = clean_environ(**casino.environ, REDFELT_WEB_WORKERS="1", **settings)
    command = [*REDFELT, "serve", "--port", str(port)]
    how = {"env": environ, "stdout": subprocess.PIPE, "text": True, "process_group": 0}
    with subprocess.Popen(command, **how) as process:
        try:
            process.port = int(re.search(r"port (\d+)", process.stdout.readline())[1])
            process.url = f"http://127.0.0.1:{process.port}"
            yield process
        finally:
            process.terminate()
            process.wait(60)
