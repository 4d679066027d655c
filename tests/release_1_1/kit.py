"""Where the files that Redfelt 1.1.0 wrote are, and what `make` shares with the tests."""

import hashlib
from pathlib import Path

FROZEN = Path(__file__).parent / "frozen"
NAMESPACE = "release-1-1"
BACKUPS = (FROZEN / "full.backup", FROZEN / "incremental.backup")


def digests(staff, paths):
    found = {path: staff.send("GET", path) for path in paths}
    assert {response.status_code for response in found.values()} == {200}
    return {path: hashlib.sha256(response.data).hexdigest() for path, response in found.items()}


def policy_file(witness, folder):
    (folder / "policy").write_text(f"witness w {witness.key} {witness.url}\nquorum w")
    return str(folder / "policy")
