"""Settings are `REDFELT_*` variables. They come in groups, which `config.py` lists."""

import re
from collections.abc import Mapping
from functools import cache
from typing import TypeVar

import msgspec
from msgspec import Struct

ID_PATTERN = "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
# The operator's own ids. A player's has no slash, which separates the parts of stored names.
PLAYER_ID_PATTERN = "^[A-Za-z0-9_+-][A-Za-z0-9_.:|@+='-]{0,127}$"
REFERENCE_PATTERN = "^[!-~]([ -~]{0,253}[!-~])?$"

_LINK_NAME = re.compile(
    r".*_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)"
)
_LINK_ADDRESS = re.compile(r"(tcp|udp|sctp)://\S+:\d+")
_fields_of = cache(msgspec.structs.fields)  # which evaluates the annotations at each call


class SetupError(Exception):
    """Redfelt cannot start or go on. The message says what to do."""


class Settings(Struct, frozen=True):
    """A group of settings. The field `data_dir` is read from `REDFELT_DATA_DIR`, and so on."""

    def check(self) -> None:
        """Raise `SetupError` for what the annotations cannot rule out."""


T = TypeVar("T", bound=Settings)


def variable(name: str) -> str:
    return f"REDFELT_{name.upper()}"


def is_service_link(name: str, value: str) -> bool:
    """Whether Kubernetes set this variable, as it does in every pod for each Service.

    A Service named `redfelt` gives `REDFELT_PORT=tcp://10.0.0.1:8000`, among others.
    """
    if name.endswith("_PORT") and _LINK_ADDRESS.fullmatch(value):
        return True
    return _LINK_NAME.fullmatch(name) is not None


def read(kind: type[T], environ: Mapping[str, str]) -> T:
    """An empty variable counts as unset, and so does one that Kubernetes set for a Service."""
    values = {}
    for field in _fields_of(kind):
        text = environ.get(variable(field.name), "").strip()
        if text and not is_service_link(variable(field.name), text):
            try:
                values[field.name] = msgspec.convert(text, field.type, strict=False)
            except msgspec.ValidationError as error:
                raise SetupError(f"{variable(field.name)} is not usable: {error}.") from None
            except UnicodeError:
                raise SetupError(f"{variable(field.name)} is not UTF-8 text.") from None
    settings = kind(**values)
    settings.check()
    return settings
