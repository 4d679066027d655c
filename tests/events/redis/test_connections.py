"""Commands are packed as redis-py packs them."""

import enum

import pytest
from redis import Connection, DataError

from events.redis.connections import CommandPacker


class Status(enum.StrEnum):
    QUEUED = "queued"


class Count(int):
    pass


@pytest.mark.parametrize(
    "value",
    [
        "",
        "é\0",
        b"\xff",
        -(10**30),
        0.1,
        Status.QUEUED,
        Count(3),
        bytearray(b"a"),
        memoryview(b"a"),
    ],
)
def test_an_argument_is_sent_as_redis_py_sends_it(value):
    packed = CommandPacker().pack("SCRIPT LOAD", value)
    assert b"".join(packed) == b"".join(Connection().pack_command("SCRIPT LOAD", value))


@pytest.mark.parametrize("value", [None, True, [1]])
def test_an_argument_that_redis_cannot_take_gets_redis_pys_error(value):
    with pytest.raises(DataError):
        CommandPacker().pack("SET", "key", value)
