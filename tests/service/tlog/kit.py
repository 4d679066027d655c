"""Trees in memory, witnesses that a test controls, and quick ways to a long log."""

import hashlib
import secrets
import shutil

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from events import append as a
from events.commit import GENESIS, Actor, Commit, chain
from service.signing import jws
from service.tlog.checkpoint import Checkpoint, parse_checkpoint
from service.tlog.forks import compare
from service.tlog.merkle import leaf_hash, root_of
from service.tlog.note import ED25519_COSIGNATURE, Signature, Signer, VerifierKey, parse_note
from service.tlog.statements import read_statement
from service.tlog.tiles import Tree

LOG = Signer("log.example/one", bytes(32))
CHECKPOINT = Checkpoint(LOG.key.name, 7, bytes(range(32)))
NOTE = LOG.sign(CHECKPOINT.text)


def entries(count):
    return [hashlib.sha256(b"%d" % number).digest() for number in range(count)]


def tree_of(entries):
    tree = Tree(0, None)
    tree.extend(entries)
    return tree


class Cosigner:
    """A witness's key, which signs whatever it is given."""

    def __init__(self, name):
        self._private = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(name.encode()).digest())
        public = self._private.public_key().public_bytes_raw()
        self.name, self.key = name, VerifierKey(f"{name}.example", ED25519_COSIGNATURE, public)

    def line(self, note, time=1_700_000_000):
        message = f"cosignature/v1\ntime {time}\n{parse_note(note).text}".encode()
        value = time.to_bytes(8) + self._private.sign(message)
        return Signature(self.key.name, self.key.id, value).line


def fill(casino, count):
    """Appends that many commits at once. They hold no events, and the audit would not like them."""
    stream, head, commits = f"filler/{secrets.token_hex(4)}", GENESIS, []
    for version in range(1, count + 1):
        about = (stream, version, casino.clock.now, "fill", "fill", Actor("system", "test"))
        body = msgspec.json.encode(Commit(*about, "", 0, events=()))
        head = chain(head, body)
        commits.append(a.NewCommit(stream, head, body))
    write = a.StreamWrite(stream, "", f"{count}:{head}")
    assert isinstance(casino.house.log.append(a.Append("fill", [write], commits)), a.Appended)


def delete_tree(casino):
    """As a cheating house would: from Redis, and its newest checkpoint from the data folder."""
    store = casino.house.store
    store.unlink(store.keys("tlog"))
    shutil.rmtree(casino.house.config.store.folder / "tlog", ignore_errors=True)


def commit_hashes(casino):
    log = casino.house.log
    return [bytes.fromhex(entry.hash) for entry in log.scan(0, log.position())]


def root_of_log(casino):
    return root_of([leaf_hash(entry) for entry in commit_hashes(casino)])


def compared(casino, kept, *kept_statements):
    """What someone who kept a checkpoint's note makes of the casino's log today."""
    tlog, keys = casino.house.tlog, jws.published_keys(casino.house.keyring)
    today = tlog.update()
    tokens = [*tlog.statements(), *kept_statements]
    statements = [read_statement(token, keys).claims for token in tokens]

    def root_at(size):
        return tlog.compact_range(size).root() if size <= today.size else None

    return compare(parse_checkpoint(kept), today.origin, statements, root_at)
