"""Follows each table's status and settings, to say who changed what.

A change that waits for a round's end is committed by whoever ends the round, and one at a copy by
the system. Neither is its author.
"""

from collections import defaultdict
from functools import cached_property
from typing import Any

from msgspec import UNSET, Struct

from events.codec import Codec
from events.commit import Actor, Commit
from service.audit.rules.saved import decode_table
from service.commands.aggregate_types import TABLES
from service.commands.originals import ALL, ORIGINALS
from service.commands.request import SYSTEM
from service.reports.source import Source
from service.reports.table_settings import money_settings

Terms = dict[str, Any]  # the status, and each setting
Event = dict[str, Any]

decode_untyped = Codec([dict[str, Any]]).decode

_FOLLOWED = ("table.created", "table.change_scheduled", "table.changed", "round.opened")


class Change(Struct, frozen=True):
    """One setting, or the status. A setting that an event leaves out is `UNSET`."""

    name: str
    before: Any
    after: Any
    is_money: bool


class Table(Struct):
    game: str
    currency: str
    copy_of: str | None
    terms: Terms
    scheduled: Terms | None = None  # for when the round ends
    authors: dict[str, Actor] = {}  # of what is scheduled, by name


class TableChanges:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._tables: dict[str, Table] = {}

    def table(self, id: str) -> Table | None:
        """Returns a table's current terms. One that has not been met yet comes from the close."""
        closed = self._source.span.state.tables
        if id not in self._tables and id in closed:
            saved = decode_table(closed[id])
            terms = {"status": saved.status, **saved.terms}
            self._tables[id] = Table(saved.game, saved.currency, saved.copy_of, terms)
            if saved.since or saved.pending:
                self._find_scheduled(id)
        return self._tables.get(id)

    def apply(
        self, id: str, position: int, commit: Commit[Event], event: Event
    ) -> dict[Actor, list[Change]]:
        """Takes one of a table's events, and returns its changes of terms by their authors."""
        type = type_of(event)
        if type == "table.created":
            self._tables[id] = Table(event["game"], event["currency"], event.get("copy_of"), {})
        table = self.table(id) if type in _FOLLOWED else None
        if table is None:
            return {}
        if type == "round.opened":  # a change that was undone in time never takes effect
            table.scheduled, table.authors = None, {}
            return {}
        terms = _terms(event)
        if type == "table.change_scheduled":
            changes = _changes(table, table.scheduled or table.terms, terms)
            for change in changes:
                table.authors[change.name] = self._author(table, position, commit, change.name)
            table.scheduled, authors = terms, table.authors
        else:
            changes, authors = _changes(table, table.terms, terms), table.authors
            table.terms, table.scheduled, table.authors = terms, None, {}
        by_author = defaultdict(list)
        for change in changes:
            author = authors.get(change.name) or self._author(table, position, commit, change.name)
            by_author[author].append(change)
        return by_author

    def author_of_void(self, id: str, position: int, commit: Commit[Event]) -> Actor:
        """Returns who voided a round. If a change of terms did, that is the change's author."""
        table = self.table(id)
        changed = [event for event in commit.events if type_of(event) == "table.changed"]
        if table and changed and (changes := _changes(table, table.terms, _terms(changed[0]))):
            return self._author(table, position, commit, changes[0].name)
        return commit.actor

    def _author(self, table: Table, position: int, commit: Commit[Event], name: str) -> Actor:
        """Returns who asked for a change. For a copy, that is whoever changed its original."""
        if table.copy_of and commit.actor == SYSTEM and commit.intent == "change_table":
            for published_at, actor in reversed(self._published.get((table.copy_of, name), [])):
                if published_at < position:
                    return actor
        return commit.actor

    @cached_property
    def _published(self) -> dict[tuple[str, str], list[tuple[int, Actor]]]:
        """By original and setting: the position and author of each change passed to its copies."""
        handler = self._source.handler
        latest: dict[str, Terms] = {}
        changes = defaultdict(list)
        version = handler.current(ORIGINALS, ALL).version
        for entry in handler.log.scan_stream(ORIGINALS.stream(ALL), 0, version):
            commit = decode_untyped(entry)
            for event in commit.events:
                terms = _terms(event)
                before = latest.get(event["table"], terms)
                latest[event["table"]] = terms
                for name in terms | before:
                    if before.get(name) != terms.get(name):
                        changes[event["table"], name].append((entry.position, commit.actor))
        return changes

    def _find_scheduled(self, id: str) -> None:
        """Reads the round that was open at the close, for the changes that wait for its end."""
        for entry in self._source.span.lead_in(TABLES.stream(id)):
            commit = decode_untyped(entry)
            for event in commit.events:
                if type_of(event) in ("table.change_scheduled", "round.opened"):
                    self.apply(id, entry.position, commit, event)


def type_of(event: Event) -> str:
    """Returns an event's type without its schema version, such as `table.changed`."""
    tag: str = event["type"]
    return tag.partition("/")[0]


def _terms(event: Event) -> Terms:
    return {"status": event.get("status", "open"), **event["settings"]}


def _changes(table: Table, before: Terms, after: Terms) -> list[Change]:
    amounts = money_settings(table.game)
    every = (
        Change(name, before.get(name, UNSET), after.get(name, UNSET), name in amounts)
        for name in after | before
    )
    return [change for change in every if change.before != change.after]
