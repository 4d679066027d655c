"""Reading the frozen files. Redis's keys are kept as JSON, which any server can load."""

import gzip
import json
from pathlib import Path
from urllib.parse import parse_qsl

HERE = Path(__file__).parent
NAMESPACE = "format-1"


def frozen_bytes(name):
    content = (HERE / name).read_bytes()
    return gzip.decompress(content) if name.endswith(".gz") else content


def frozen(name):
    return json.loads(frozen_bytes(name))


def answer(client, path):
    """A list's cursors are opaque, so all its items stand for it."""
    path, _, query = path.partition("?")
    query = dict(parse_qsl(query))
    first = client.get(path, **query)
    return client.items(path, **query) if first.get("next") else first.get("items", first)


def dump_store(store):
    """The commands that would write each lasting key again, with bytes as Latin-1."""
    lasting = [key for key in sorted(store.keys("")) if store.call("PTTL", key) == -1]
    return [
        [word.decode("latin-1") if isinstance(word, bytes) else word for word in command]
        for key in lasting
        for command in _writes(store.redis, key)
    ]


def _writes(redis, key):
    match redis.type(key):
        case b"string":
            return [["SET", key, redis.get(key)]]
        case b"hash":
            return [["HSET", key, *pair] for pair in redis.hgetall(key).items()]
        case b"list":
            return [["RPUSH", key, *redis.lrange(key, 0, -1)]]
        case b"set":
            return [["SADD", key, *redis.smembers(key)]]
        case b"zset":
            return [["ZADD", key, at, name] for name, at in redis.zrange(key, 0, -1, False, True)]
    return [["XADD", key, id, *fields] for id, fields in redis.xrange(key)]


def load_store(store, commands):
    writing = store.redis.pipeline(transaction=False)
    for name, *words in commands:
        writing.execute_command(name, *(str(word).encode("latin-1") for word in words))
    writing.execute()
