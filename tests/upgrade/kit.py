"""Redfelt 1.0.0 from git's history, and a comparison of its responses with today's."""

import subprocess

import pytest

from tests.running import ROOT, eventually

RELEASE = "790d0bf"


def check_out_1_0_0(folder, *more):
    """Gives the folder, for PYTHONPATH. Python looks in the current folder first, so leave ROOT."""
    packages = ["casino", "events", "service", "workers", *more]
    saving = ["git", "-C", ROOT, "archive", RELEASE, *packages]
    try:
        saved = subprocess.run(saving, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"Git's history does not hold Redfelt 1.0.0 ({RELEASE}) here.")
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=saved, check=True)
    return folder


def assert_included(old, new):
    """A later version may add fields to a response, and changes none."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert_included(value, new[name])
    elif isinstance(old, list):
        for old_item, new_item in zip(old, new, strict=True):
            assert_included(old_item, new_item)
    else:
        assert old == new


def finished_report(casino, kind, **body):
    """Asks for a report, and waits for the `jobs` worker to make it."""
    path = f"/v1/reports/{casino.operator.post('/v1/reports', {'kind': kind, **body})['id']}"
    eventually(lambda: casino.operator.get(path)["ended_at"])
    return casino.operator.get(path)
