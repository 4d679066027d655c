import subprocess
import sys

from tests.running import clean_environ

LIST_MODULES = """
import sys, service.api.server.wsgi, service.cli.commands.up, workers.main
print(*sys.modules)
"""


def test_the_entry_points_do_not_import_the_http_client():
    command = [sys.executable, "-c", LIST_MODULES]
    modules = subprocess.check_output(command, env=clean_environ(), text=True).split()
    assert "service.house" in modules
    assert "httpcore" not in modules
