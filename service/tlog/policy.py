"""Which logs and witnesses to trust, as c2sp.org/tlog-policy defines it."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from service.text.files import read_text
from service.tlog.errors import Malformed
from service.tlog.fields import clean
from service.tlog.note import ED25519, VerifierKey

NONE = "none"
MAX_LOGS = 1000  # every restore adds an origin
MAX_WITNESSES = 64
MAX_GROUPS = 64
MAX_POLICY_BYTES = 2**20

_ITEM = re.compile(r"[^ \t]+")
_NOT_ALLOWED = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_THRESHOLD = re.compile(r"[0-9]{1,4}")
_FORMS = (
    "It must be one of `log KEY [URL]`, `witness NAME KEY [URL]`, "
    "`group NAME all|any|NUMBER MEMBER...` and `quorum NAME`."
)


class Witness(Struct, frozen=True):
    name: str
    key: VerifierKey
    url: str | None = None


class Group(Struct, frozen=True):
    name: str
    threshold: int
    members: tuple[str, ...]


class Policy(Struct, frozen=True):
    """A parsed policy. `quorum` names a witness or a group, or is `none`.

    A group's members come before it in `groups`.
    """

    logs: tuple[VerifierKey, ...]
    witnesses: tuple[Witness, ...]
    groups: tuple[Group, ...]
    quorum: str

    @property
    def needs_witnesses(self) -> bool:
        return self.quorum != NONE

    def is_met(self, cosigners: Iterable[str]) -> bool:
        """Whether the witnesses with these names make the quorum."""
        met = {NONE, *cosigners}
        for group in self.groups:
            if len(met.intersection(group.members)) >= group.threshold:
                met.add(group.name)
        return self.quorum in met


def parse_policy(text: str) -> Policy:
    if len(text) > MAX_POLICY_BYTES:
        raise Malformed(f"The policy is larger than the limit of {MAX_POLICY_BYTES:,} bytes.")
    parser = _Parser()
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            parser.read(line)
        except Malformed as error:
            raise Malformed(f"Line {number}: {error}") from None
    if parser.quorum is None:
        raise Malformed("The policy has no `quorum` line.")
    logs, witnesses = tuple(parser.logs.values()), tuple(parser.witnesses.values())
    return Policy(logs, witnesses, tuple(parser.groups), parser.quorum)


def read_policy(path: Path) -> Policy:
    text = clean(read_text(path, MAX_POLICY_BYTES))
    try:
        return parse_policy(text)
    except Malformed as error:
        raise Malformed(f"{path} is not a usable tlog-policy. {error}") from None


class _Parser:
    def __init__(self) -> None:
        self.logs: dict[bytes, VerifierKey] = {}  # by public key, as are the witnesses
        self.witnesses: dict[bytes, Witness] = {}
        self.groups: list[Group] = []
        self.quorum: str | None = None
        self._names: set[str] = set()
        self._members: set[str] = set()

    def read(self, line: str) -> None:
        if found := _NOT_ALLOWED.search(line):
            raise Malformed(f"It holds the character U+{ord(found[0]):04X}, which no policy may.")
        if line.lstrip(" \t").startswith("#"):
            return
        match _ITEM.findall(line):
            case []:
                pass
            case ["log", key] | ["log", key, _]:
                self._log(VerifierKey.parse(key))
            case ["witness", name, key, *url] if len(url) <= 1:
                self._witness(Witness(name, VerifierKey.parse(key), *url))
            case ["group", name, threshold, *members] if members:
                self._group(name, threshold, members)
            case ["quorum", name]:
                self._quorum(name)
            case _:
                raise Malformed(_FORMS)

    def _log(self, key: VerifierKey) -> None:
        if key.type != ED25519:
            raise Malformed(f"{key.name} has a cosigner's key. A log's must be plain Ed25519.")
        if key.public in self.logs:
            raise Malformed(f"The key of {key.name} is listed twice.")
        _require_room(len(self.logs), MAX_LOGS, "logs")
        self.logs[key.public] = key

    def _witness(self, witness: Witness) -> None:
        key = witness.key
        if key.type == ED25519:
            raise Malformed(f"{key.name} has a log's key. A witness needs a cosignature key.")
        if key.public in self.witnesses:
            raise Malformed(f"The key of {key.name} is listed twice.")
        _require_room(len(self.witnesses), MAX_WITNESSES, "witnesses")
        self._define(witness.name)
        self.witnesses[key.public] = witness

    def _group(self, name: str, threshold: str, members: list[str]) -> None:
        _require_room(len(self.groups), MAX_GROUPS, "groups")
        for member in members:
            self._require_defined(member)
            if member in self._members:
                raise Malformed(f"{_shown(member)} is already a member of a group.")
            self._members.add(member)
        number = int(threshold) if _THRESHOLD.fullmatch(threshold) else 0
        needed = {"any": 1, "all": len(members)}.get(threshold, number)
        if not 1 <= needed <= len(members):
            raise Malformed(f"The threshold must be `all`, `any`, or from 1 to {len(members)}.")
        self._define(name)
        self.groups.append(Group(name, needed, tuple(members)))

    def _quorum(self, name: str) -> None:
        if self.quorum is not None:
            raise Malformed("A policy has only one `quorum` line.")
        if name != NONE:
            self._require_defined(name)
        self.quorum = name

    def _define(self, name: str) -> None:
        if name == NONE or name in self._names:
            raise Malformed(f"The name {_shown(name)} is taken.")
        self._names.add(name)

    def _require_defined(self, name: str) -> None:
        if name not in self._names:
            raise Malformed(f"No earlier line defines a witness or group named {_shown(name)}.")


def _require_room(count: int, limit: int, what: str) -> None:
    if count >= limit:
        raise Malformed(f"The policy has more than the limit of {limit:,} {what}.")


def _shown(name: str) -> str:
    return f"{name:.80}"
