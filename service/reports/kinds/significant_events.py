"""The events that a regulator asks to see, each with who caused it."""

import math
from collections import Counter
from fractions import Fraction
from typing import Any
from urllib.parse import urlsplit

import msgspec

from casino.times import timestamp
from events.commit import Actor, Commit, Entry
from service.commands.aggregate_types import TABLES
from service.reports.content import Bars, ReportContent, Row
from service.reports.source import Source
from service.reports.table_changes import Change, TableChanges, decode_untyped, type_of

COLUMNS = "time position type actor table round player currency $amount detail"

# Each sentence names the fields that it shows, so a digest, card or seed cannot slip in.
SENTENCES = {
    "round.voided": "Voided by {author}: {reason}",
    "table.created": "A {game} table in {currency}{on_wallet}, with {changes}.",
    "table.changed": "Changed {changes}.",
    "table.change_scheduled": "To change when the round ends: {changes}.",
    "currency.declared": "Declared {code}, with {decimals} decimals.",
    "key.created": "Created the {role} key {id}, named {name}.",
    "key.revoked": "Revoked the key {id}.",
    "master_key.retired": "Retired the master key {key_id}, from {retired}.",
    "tlog.key_replaced": "The transparency log is signed under the master key {key_id}.",
    "webhook.created": "Created the webhook {id}, which sends to {host}.",
    "webhook.deleted": "Deleted the webhook {id}.",
    "sessions.revoked": "Revoked all of the player's sessions.",
    "limit.set": "{verb} the {period} loss limit, from {effective}.",
    "player.excluded": "Excluded {span}.",
    "wallet.adjusted": "Adjustment {reference}: {reason}",
    "transfer.parked": "Parked the {transfer[type]} {transfer[id]}: {response[detail]}",
    "transfer.retried": "Asked for the {transfer[type]} {transfer[id]} to be sent again.",
    "transfer.settled": "Marked the {transfer[type]} {transfer[id]} as settled: {reason}",
    "dispute.opened": "Dispute {dispute}: {complaint}",
    "dispute.annotated": "Note on dispute {dispute}: {note}",
    "dispute.resolved": "Dispute {dispute} {outcome}: {reason}",
    "recovery.started": "{reason} The log ended at {position}, and had been seen at {seen}.",
    "clock.corrected": "The clock was corrected. Commits from the future: {commits}, "
    "from position {first_position} to {last_position}. {reason}",
    "large_win": "Seat {seat} won this much beyond its stake.",
}


class EventList:
    def __init__(self, content: ReportContent, source: Source) -> None:
        self.spec, self.source, self.formatter = content.spec, source, content.formatter
        self.counts = Counter[str]()
        self.totals = content.add_section("totals", "Totals", "type count")
        self.events = content.add_section("events", "Events", COLUMNS)
        self._tables = TableChanges(source)

    def read(self, entry: Entry) -> None:
        commit, table = decode_untyped(entry), TABLES.id_of(entry.stream)
        for event in commit.events:
            if table:
                self._read_table_event(table, entry, commit, event)
                continue
            if type_of(event).startswith("transfer."):
                about = ("table", "round", "currency", "amount")
                event |= {name: event["transfer"][name] for name in about}
            self._add(entry, commit, type_of(event), commit.actor, event)

    def _read_table_event(self, table: str, entry: Entry, commit: Commit[Row], event: Row) -> None:
        type = type_of(event)
        changes = self._tables.apply(table, entry.position, commit, event)
        if type.startswith("table."):
            # A copy only follows its original, whose changes are listed.
            if self.source.reported_as(table) == table:
                for author, made in changes.items():
                    words = self._in_words(made, self._currency(table))
                    self._add(entry, commit, type, author, event | {"changes": words})
        elif type == "round.voided":
            author = self._tables.author_of_void(table, entry.position, commit)
            if author != commit.actor:
                event["author"] = author.id
            self._add(entry, commit, type, author, event | self._refunded(commit, event["round"]))
        elif type == "payout.made":
            won = event["returned"] - event["staked"]
            if won >= self.least_large_win(self._currency(table)):
                winner = Actor("player", event["player"])
                self._add(entry, commit, "large_win", winner, event | {"amount": won})

    def _refunded(self, commit: Commit[Row], round: int) -> Row:
        """Returns a void's columns: all that it refunded, or the part of the report's player."""
        refunds = {
            event["player"]: event["amount"]
            for event in commit.events
            if type_of(event) == "bet.refunded" and event["round"] == round
        }
        player = self.spec.player
        return {
            "amount": refunds.get(player) if player else sum(refunds.values()),
            "player": player if player in refunds else None,
        }

    def least_large_win(self, currency: str) -> int:
        """Returns the threshold in minor units."""
        major = (self.spec.large_wins or {}).get(currency)
        unit: int = 10 ** self.formatter.decimals.get(currency, 0)
        return math.ceil(Fraction(major) * unit) if major else self.spec.large_win * unit

    def _add(self, entry: Entry, commit: Commit[Any], type: str, actor: Actor, event: Row) -> None:
        """Lists an event, if it is significant and the report covers it."""
        if type not in SENTENCES or not self.spec.holds(commit.time):
            return
        table, round = TABLES.id_of(entry.stream) or event.get("table"), event.get("round")
        if not self.source.concerns(table, event.get("player")):
            return
        row = {
            "time": timestamp(commit.time),
            "position": entry.position,
            "type": type,
            "actor": f"{actor.role}:{actor.id}",
            "table": table and self.source.reported_as(table),
            "round": f"{table}/{round}" if round else None,
            "player": event.get("player"),
            "currency": event.get("currency") or (table and self._currency(table)) or None,
            "amount": event.get("amount", event.get("award")),
            "detail": SENTENCES[type].format_map(event | self._phrases(event)),
        }
        self.events.add(row)
        self.counts[type] += 1

    def _currency(self, id: str) -> str:
        table = self._tables.table(id)
        return table.currency if table else ""

    def _in_words(self, changes: list[Change], currency: str) -> str:
        def written(change: Change, value: Any) -> str:
            if value is msgspec.UNSET:
                return "its default"
            if change.is_money:
                return self.formatter.money(value, currency)
            return value if isinstance(value, str) else msgspec.json.encode(value).decode()

        return ", ".join(
            f"{each.name} {written(each, each.after)}"
            if each.before is msgspec.UNSET
            else f"{each.name} from {written(each, each.before)} to {written(each, each.after)}"
            for each in changes
        )

    def _phrases(self, event: Row) -> Row:
        """Returns the values that `SENTENCES` use besides the event's own fields."""
        until, time = event.get("until"), self.formatter.time
        return {
            "on_wallet": " on the operator's wallet" if event.get("wallet") == "operator" else "",
            "verb": "Removed" if event.get("amount") is None else "Set",
            "host": urlsplit(event.get("url", "")).hostname,  # the rest may hold a token
            "effective": time(event.get("effective_at", 0)),
            "retired": time(event.get("retired_at", 0)),
            "span": "for good" if until is None else f"until {time(until)}",
        }


def fill(content: ReportContent, source: Source) -> None:
    content.title = "Significant events"
    listing = EventList(content, source)
    for entry in source.entries():
        listing.read(entry)
    content.record_span(source.span)
    counts = listing.counts.most_common()
    for type, count in counts:
        listing.totals.add({"type": type, "count": count})
    if content.spec.large_wins:
        note = "The least large win, in the currencies that have a threshold of their own."
        thresholds = content.add_section("large_wins", "Large wins", "currency $amount", note)
        for currency in sorted(content.spec.large_wins):
            thresholds.add({"currency": currency, "amount": listing.least_large_win(currency)})
    content.figures |= {"event_count": listing.events.count, "large_win": content.spec.large_win}
    content.charts.append(Bars.of_counts("Events by type", counts))
