"""`redfelt up` as real processes."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parent.parent
REDFELT = [sys.executable, "-m", "service.cli"]


def clean_environ(**settings):
    ours = {name: value for name, value in os.environ.items() if not name.startswith("REDFELT_")}
    if server := os.environ.get("REDFELT_REDIS_SERVER"):
        ours["REDFELT_REDIS_SERVER"] = server
    return ours | {"PYTHONPATH": str(ROOT)} | settings


def eventually(look, timeout_s=60):
    """The first true value that `look` gives."""
    give_up = time.monotonic() + timeout_s
    while not (found := look()):
        assert time.monotonic() < give_up, "It never happened."
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Up:
    """A context manager. `start` again after `stop` or `kill` keeps the folder and the port."""

    def __init__(self, folder, *flags, **settings):
        self.folder, self.flags, self.port = Path(folder), flags, 0
        self.environ = clean_environ(**{"REDFELT_WEB_WORKERS": "1"} | settings)
        self.output = self.folder.with_suffix(".out")

    def start(self):
        command = [*REDFELT, "up", "--data-dir", self.folder, "--port", str(self.port), *self.flags]
        with self.output.open("w") as output:
            self.process = subprocess.Popen(
                command, env=self.environ, stdout=output, stderr=output, start_new_session=True
            )
        try:
            self.url, self.port = eventually(self._address).groups()
        except BaseException:
            self.kill()
            raise
        return self

    def _address(self):
        assert self.process.poll() is None, self.output.read_text()
        return re.search(r"up at (http://127\.0\.0\.1:(\d+))", self.output.read_text())

    @property
    def operator_key(self):
        return (self.folder / "operator.key").read_text().strip()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """`kill -9` of everything that it started, Redis included."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
