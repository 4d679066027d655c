"""Reading the frozen files. Redis's keys are kept as JSON, which any server can load."""

import gzip
import json
from pathlib import Path
from urllib.parse import parse_qsl

HERE = Path(__file__).parent
NAMESPACE = "format-1"
FOR_PEOPLE = {"detail"}


def frozen_bytes(name, folder=HERE):
    content = (folder / name).read_bytes()
    return gzip.decompress(content) if name.endswith(".gz") else content


def frozen(name, folder=HERE):
    return json.loads(frozen_bytes(name, folder))


def events_in(*backups):
    lines = (line for path in backups for line in gzip.decompress(path.read_bytes()).splitlines())
    commits = (record for record in map(json.loads, lines) if record["type"] == "commit")
    return [event for commit in commits for event in commit["body"]["events"]]


def stored_types(folder):
    """The event types that the folder's release could store."""
    promised = (folder / "surface.txt").read_text().splitlines()
    return {line.split()[1] for line in promised if line.startswith("stored ")}


def answer(client, path):
    """A list's cursors are opaque, so all its items stand for it."""
    path, _, query = path.partition("?")
    query = dict(parse_qsl(query))
    first = client.get(path, **query)
    return client.items(path, **query) if first.get("next") else first.get("items", first)


def cut_to(then, now):
    """Today's answer, without the fields that it has gained."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {
            name: then[name] if name in FOR_PEOPLE else cut_to(then[name], now[name])
            for name in then
            if name in now
        }
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(cut_to, then, now))
    return now


def assert_answers(client, answers):
    for path, then in answers.items():
        assert cut_to(then, answer(client, path)) == then, path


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
