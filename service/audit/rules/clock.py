"""Commits from the future, and the corrections that let time go back in their streams."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from service.audit.rules import stored as e
from service.audit.rules.chains import Head
from service.audit.rules.findings import Finding, Findings

STREAM = "clock/all"
MAX_AHEAD_MS = 120_000


def is_correction(commit: e.Commit[Any]) -> bool:
    return (commit.actor.role, commit.actor.id) == ("system", "clock")


def apply_last_correction(head: Head, correction: Head) -> None:
    """Lets a stream that was dated after a later correction go back in time, once."""
    if head.position < correction.position and head.time > correction.time:
        head.may_go_back_to = correction.time - MAX_AHEAD_MS


class Dates:
    """Finds commits dated after `now`, the time of the audit. With no `now` it finds none."""

    def __init__(self, findings: Findings, now: int | None, latest: int) -> None:
        self._findings = findings
        self.latest = latest  # the greatest time since the last correction
        self._ahead: e.ClockCorrected | None = None  # since the last correction
        self.set_now(now)

    def set_now(self, now: int | None) -> None:
        self._limit = float("inf") if now is None else now + MAX_AHEAD_MS

    def step(self, position: int, commit: e.Commit[Any], heads: Iterable[Head]) -> None:
        if commit.stream == STREAM and is_correction(commit):
            self._correct(commit, heads)
        if commit.time > self.latest:
            self.latest = commit.time
        if commit.time > self._limit:
            ahead = self._ahead = self._ahead or e.ClockCorrected(0, position, position, 0)
            ahead.commits += 1
            ahead.last_position, ahead.latest = position, max(ahead.latest, commit.time)

    def step_in_round(self, round: str, position: int, commit: e.Commit[Any], head: Head) -> None:
        """Like `step`, for a round audited alone: its void is the only sign of a correction."""
        voids = any(isinstance(event, e.RoundVoided) for event in commit.events)
        if commit.time < head.time and voids and is_correction(commit):
            head.may_go_back_to = commit.time
            detail = f"The round was dated in the future, up to {_date(head.time)}, and so voided."
            self._findings.add(Finding("wrong_clock", detail, round, position, corrected=True))

    def finish(self, heads: Mapping[str, Head]) -> None:
        advice = "If this clock is right, run `redfelt recover --clock`."
        if self._ahead:
            self._report(self._ahead, advice, corrected=False)
            return
        for stream, head in heads.items():  # a correction that did not finish
            if stream.startswith("player/") and head.time > self._limit:
                detail = f"{stream} is still dated {_date(head.time)}. {advice}"
                self._findings.note("wrong_clock", detail, head.position)

    def _correct(self, commit: e.Commit[Any], heads: Iterable[Head]) -> None:
        try:
            (episode,) = msgspec.convert(commit.events, tuple[e.ClockCorrected])
        except e.UNREADABLE:
            return  # so it excuses nothing
        self._ahead, self.latest = None, 0
        self._report(episode, f"That was corrected at {_date(commit.time)}.", corrected=True)
        for head in heads:
            if head.time > commit.time:
                head.may_go_back_to = commit.time - MAX_AHEAD_MS

    def _report(self, episode: e.ClockCorrected, remark: str, *, corrected: bool) -> None:
        detail = (
            f"Commits dated in the future, up to {_date(episode.latest)}: {episode.commits}, from "
            f"position {episode.first_position} to {episode.last_position}. {remark}"
        )
        position = episode.first_position
        self._findings.add(Finding("wrong_clock", detail, position=position, corrected=corrected))


def _date(time: int) -> str:
    return f"{datetime.fromtimestamp(time // 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"
