import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.contract.serving import served
from tests.running import ROOT

HERE = Path(__file__).parent


def run(*command, folder, **environ):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environ, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_generated_client_compiles_strictly_and_plays_a_round(casino, tmp_path):
    modules = HERE / "node_modules"
    assert modules.is_dir(), "Run `npm ci` in tests/typescript first."
    folder = shutil.copytree(HERE, tmp_path / "client", ignore=lambda *_: [modules.name])
    (folder / modules.name).symlink_to(modules)
    programs = modules / ".bin"
    run(programs / "openapi-typescript", ROOT / "openapi.yaml", "-o", "redfelt.ts", folder=folder)
    run(programs / "tsc", folder=folder)

    with served(casino.app) as url:
        key = casino.operator.token
        played = json.loads(run("node", "play.js", folder=folder, CASINO_URL=url, OPERATOR_KEY=key))

    record = casino.operator.get("/v1/tables/main/rounds/1")
    (result,) = record["results"]
    won = result["returned"] - result["staked"]
    assert (record["status"], record["client_seeds"]) == ("settled", ["typescript"])
    assert played == {"cards": record["cards"], "won": won, "available": 5000 + won}
