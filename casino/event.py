"""Events, and who may see which of their fields.

A field is shown only if its annotation names an audience, so a new one starts out secret.
"""

import enum
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

from msgspec import Struct

from casino.times import optional_timestamp


class Audience(enum.Enum):
    EVERYONE = enum.auto()
    STAFF = enum.auto()
    OWNER = enum.auto()


T = TypeVar("T")
Public = Annotated[T, Audience.EVERYONE]
Staff = Annotated[T, Audience.STAFF]
Own = Annotated[T, Audience.OWNER]  # for the event's `player` alone, never for staff

_MOMENT = object()
Moment = Annotated[T, _MOMENT]  # stored in milliseconds, shown as a timestamp

By = Literal["player", "timeout", "rule"]


class Viewer(Struct, frozen=True):
    player: str | None = None
    staff: bool = False


SPECTATOR = Viewer()
STAFF = Viewer(staff=True)


class Event(Struct, frozen=True, gc=False, tag_field="type"):
    """A fact. Its tag is a stable name and a schema version: `bet.placed/1`.

    A new game puts its own name in front (`war:cards.dealt/1`), so that games can use the same
    names and a commit can still be decoded without knowing its table.
    """


class ShownField(Struct, frozen=True):
    name: str
    audience: Audience
    is_moment: bool
    annotation: Any


@cache
def name_of(kind: type[Event]) -> str:
    """The name that clients see: the tag without its game and schema version."""
    return str(kind.__struct_config__.tag).rpartition(":")[2].partition("/")[0]


@cache
def shown_fields(kind: type[Event]) -> tuple[ShownField, ...]:
    return tuple(
        ShownField(name, mark, _MOMENT in get_args(hint), hint)
        for name, hint in get_type_hints(kind, include_extras=True).items()
        for mark in get_args(hint)
        if isinstance(mark, Audience)
    )


def show(event: Event, viewer: Viewer) -> dict[str, Any]:
    is_owner = viewer.player is not None and viewer.player == getattr(event, "player", None)
    names, moments = _visible_fields(type(event), viewer.staff, is_owner)
    shown = {name: getattr(event, name) for name in names}
    for name in moments:
        shown[name] = optional_timestamp(shown[name])
    return shown


def owner_of(event: Event) -> str | None:
    """The player who is shown more of the event than a spectator is, if there is one."""
    return getattr(event, "player", None) if _has_own_field(type(event)) else None


@cache
def _has_own_field(kind: type[Event]) -> bool:
    return any(field.audience is Audience.OWNER for field in shown_fields(kind))


@cache
def _visible_fields(kind: type[Event], staff: bool, is_owner: bool) -> tuple[list[str], list[str]]:
    """The names of the fields that such a viewer sees, and of those among them that are times."""
    may_see = {Audience.EVERYONE: True, Audience.STAFF: staff, Audience.OWNER: is_owner}
    visible = [field for field in shown_fields(kind) if may_see[field.audience]]
    return [field.name for field in visible], [field.name for field in visible if field.is_moment]
