"""Rotating a casino's master key."""

from tests.service.storage.kit import succeed


def rotate(casino):
    """Returns the id of the key that was current."""
    old = casino.house.keyring.current_id
    succeed(casino.environ, "secrets", "rotate", "--wait", 0)
    casino.house.keyring.reload()
    return old
