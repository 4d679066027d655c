"""The options that say how to read the file, from the command line or a TOML profile."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from service.reconcile.cells import heading_key, value_key
from service.reconcile.errors import quoted
from service.reconcile.vocabulary import (
    ANY_OTHER,
    IGNORE,
    PAYMENT_TYPES,
    SIGNED,
    STATUSES,
    WALLET_TYPES,
)
from service.settings import SetupError
from service.text.files import read_text

MAX_PROFILE_BYTES = 2**20
FIELDS = (
    *("reference", "player", "type", "currency", "amount"),
    *("credit", "debit", "status", "withdrawal_reference"),
)
OPTIONAL_FIELDS = ("player", "type", "status")

_NEXT_PAIR = re.compile(rf",\s*(?=(?:{'|'.join(FIELDS)})\s*=)", re.IGNORECASE)


class Profile(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """Each field is the option of that name. `load` normalises the values that are compared."""

    map: dict[str, str] = {}
    type: dict[str, str] = {}
    status: dict[str, str] = {}
    only: dict[str, list[str]] = {}
    reference_prefix: tuple[str, ...] = ()
    sheet: tuple[str, ...] = ()
    currency: str = ""
    units: Literal["major", "minor"] = "major"
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    time_zone: str = "UTC"
    wallet: bool = False


def load(path: Path | None, options: Mapping[str, Any]) -> Profile:
    """Returns the profile at `path`, overridden by the options that were given, by field name."""
    saved = _read(path) if path else Profile()
    given = dict(options)
    given["map"] = _headings([*saved.map.items(), *_map_pairs(options.get("map", ()))])
    types = WALLET_TYPES if options.get("wallet", saved.wallet) else PAYMENT_TYPES
    known_types, known_statuses = [*types.values(), SIGNED, IGNORE], [*STATUSES.values()]
    given["type"] = _meanings("type", saved.type, options.get("type", ()), known_types)
    given["status"] = _meanings("status", saved.status, options.get("status", ()), known_statuses)
    given["only"] = _filters(saved.only, options.get("only", ()))
    profile = msgspec.structs.replace(saved, **given)
    try:
        msgspec.json.encode(profile)
    except UnicodeEncodeError:
        raise SetupError("An option is not text in this terminal's encoding.") from None
    return profile


def _read(path: Path) -> Profile:
    try:
        saved = tomllib.loads(read_text(path, MAX_PROFILE_BYTES))
        return msgspec.convert(_expanded(saved), Profile)
    except (ValueError, RecursionError) as error:
        keys = ", ".join(Profile.__struct_encode_fields__)
        raise SetupError(f"{path} is not a profile: {error}. It is TOML, with: {keys}.") from None


def _expanded(saved: dict[str, Any]) -> dict[str, Any]:
    """Expands the short forms: a string for a list of one, and one type for every row."""

    def listed(value: object) -> object:
        return [value] if isinstance(value, str) else value

    for key in saved.keys() & {"reference-prefix", "sheet"}:
        saved[key] = listed(saved[key])
    if isinstance(saved.get("type"), str):
        saved["type"] = {ANY_OTHER: saved["type"]}
    if isinstance(saved.get("only"), dict):
        saved["only"] = {heading: listed(values) for heading, values in saved["only"].items()}
    return saved


def _map_pairs(maps: Iterable[str]) -> list[tuple[str, str]]:
    pairs = [pair for given in maps for pair in _NEXT_PAIR.split(given)]
    return [_split("--map takes FIELD=HEADING", pair) for pair in pairs]


def _headings(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    headings = {field.strip().lower(): heading.strip() for field, heading in pairs}
    for field, heading in headings.items():
        if field not in FIELDS or not (heading or field in OPTIONAL_FIELDS):
            raise SetupError(
                f"--map takes FIELD=HEADING, not {quoted(f'{field}={heading}')}. "
                f"Fields: {', '.join(FIELDS)}."
            )
    if "amount" in headings and headings.keys() & {"credit", "debit"}:
        raise SetupError("--map takes either amount, or credit and debit.")
    return headings


def _meaning_pair(given: str) -> tuple[str, str]:
    value, equals, meaning = given.rpartition("=")
    return (value if equals else ANY_OTHER), meaning


def _meanings(
    option: str, saved: Mapping[str, str], given: Iterable[str], known: list[str]
) -> dict[str, str]:
    """Returns what each value of `--type` or `--status` means. Given ones override saved ones."""
    pairs = [*saved.items(), *map(_meaning_pair, given)]
    meanings = {value_key(value): value_key(meaning) for value, meaning in pairs}
    for meaning in meanings.values():
        if meaning not in known:
            choices = ", ".join(dict.fromkeys(known))
            raise SetupError(
                f"--{option} takes VALUE=MEANING, and {quoted(meaning)} is none of: {choices}."
            )
    return meanings


def _filters(saved: dict[str, list[str]], given: Iterable[str]) -> dict[str, list[str]]:
    """Returns the values of `--only`, by heading. Given values replace a heading's saved ones."""
    filters: dict[str, list[str]] = {}
    spelling: dict[str, str] = {}
    for pair in given:
        heading, value = _split("--only takes HEADING=VALUE", pair)
        filters.setdefault(spelling.setdefault(heading_key(heading), heading), []).append(value)
    filters |= {
        heading: saved[heading] for heading in saved if heading_key(heading) not in spelling
    }
    return {heading: [*map(value_key, values)] for heading, values in filters.items()}


def _split(usage: str, pair: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    if not (name.strip() and equals):
        raise SetupError(f"{usage}, not {quoted(pair)}.")
    return name.strip(), value
