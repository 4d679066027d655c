import pytest


@pytest.fixture
def shelf(tmp_path):
    return tmp_path / "shelf"


@pytest.fixture
def environ(environ, shelf):
    return environ | {"REDFELT_ARCHIVE_URL": str(shelf)}
