"""Puts a round of an evidence file into sentences, with its refusals and disputes."""

import json
from collections.abc import Iterator

from casino.dispute.events import DisputeAnnotated, DisputeOpened, DisputeResolved
from casino.event import Viewer, name_of, show
from casino.table.events import RoundOpened, SeatEvent, SeatTaken
from casino.times import timestamp
from events.errors import LogDamaged
from service.audit.evidence_file import Evidence, EvidenceRound, Statement
from service.audit.rules.walk import NONSENSE
from service.commands.aggregate_types import DISPUTES, TABLES
from service.text.story import Story


def story_of(evidence: Evidence, round: EvidenceRound, statement: Statement | None) -> list[str]:
    """Returns the round in sentences. Its seed is public, so every seat's cards are shown."""
    lines: list[str] = []
    try:
        lines.extend(_story(round, statement.decimals if statement else {}))
        lines.extend(_refusals(evidence))
        lines.extend(_disputes(evidence))
    except (*NONSENSE, LogDamaged):
        lines.append("The rest of the round cannot be read.")
    return lines


def _refusals(evidence: Evidence) -> Iterator[str]:
    for refusal in evidence.refusals:
        action = json.dumps(refusal.action, ensure_ascii=False)
        deadline = f" Its deadline was {refusal.deadline}." if refusal.deadline else ""
        sent = f"{action} from {refusal.player}"
        yield f"{refusal.time}  Refused as {refusal.code}: {sent}.{deadline}"


def _disputes(evidence: Evidence) -> Iterator[str]:
    for commit in (DISPUTES.decode(each.entry) for each in evidence.disputes):
        for event in commit.events:
            about = f"{timestamp(commit.time)}  Dispute {event.dispute} of {event.player}"
            match event:
                case DisputeOpened():
                    yield f'{about} is opened: "{event.complaint}"'
                case DisputeAnnotated():
                    yield f'{about} gets a note from {event.author.id}: "{event.note}"'
                case DisputeResolved():
                    award = f", with {event.award} minor units of {event.currency}"
                    outcome = event.outcome + (award if event.award else "")
                    yield f'{about} is {outcome}: "{event.reason}"'


def _story(round: EvidenceRound, decimals: dict[str, int]) -> Iterator[str]:
    story = None
    for commit in (TABLES.decode(each.entry) for each in round.commits):
        for event in commit.events:
            if isinstance(event, RoundOpened) and event.round == round.number:
                if event.currency in decimals:
                    story = Story(event.game, event.currency, decimals[event.currency])
                else:
                    story = Story(event.game, f"minor units of {event.currency}", decimals=0)
            if story is None or event.round not in (None, round.number):
                continue
            owner = event.player if isinstance(event, SeatEvent) else None
            if isinstance(event, SeatEvent):
                story.names[event.seat] = event.player
            facts = show(event, Viewer(owner, staff=True))
            if isinstance(event, SeatTaken):
                facts["name"] = event.player  # most seats were taken before the round
            shown = {"type": name_of(type(event)), "round": event.round, "data": facts}
            yield f"{timestamp(commit.time)}  {story.sentence(shown)}"
