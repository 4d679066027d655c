"""Puts into sentences what the check of an export proved, and what it did not."""

from msgspec.structs import replace

from service.audit.assurance import STILL_TRUSTED, Assurance
from service.audit.exports.records import Statement
from service.audit.exports.verdict import ExportVerdict
from service.signing import jws
from service.tlog.forks import LOSSES


def assure(
    verdict: ExportVerdict, signed: jws.Signed[Statement] | None, opening_retired_at: str | None
) -> ExportVerdict:
    """Returns the verdict with what it proves, and what it does not."""
    assurance = Assurance()
    assurance.not_proved += verdict.unchecked
    if verdict.withheld_from:
        assurance.not_proved.append(
            f"What the withheld commits ({verdict.withheld:,}) are. The casino says that they "
            "belong to live rounds, but each could be a deposit, a settled round or anything else. "
            f"So no balance or total is proved from position {verdict.withheld_from:,} on."
        )
    assurance.add_signer(signed)
    if verdict.has_findings:
        assurance.not_proved.append("That the log is whole, or the play fair: see the findings.")
    else:
        _add_run(assurance, verdict)
        _add_other_views(assurance, verdict)
    _add_outside_run(assurance, verdict, opening_retired_at)
    assurance.not_proved += [
        "That every payment and request reached the log, or that its deposits match real money.",
        STILL_TRUSTED,
    ]
    return replace(verdict, proved=assurance.proved, not_proved=assurance.not_proved)


def _add_run(assurance: Assurance, verdict: ExportVerdict) -> None:
    first, last = verdict.from_position + 1, verdict.to_position
    assurance.proved += [
        f"The file has every position from {first:,} to {last:,} of the log that its checkpoint "
        "covers, and each commit that it shows is unchanged.",
        f"The rounds that ended in it ({verdict.rounds:,}) were dealt, played and paid by the "
        "rules, or put right by an adjustment.",
    ]
    source = "the opening ones and the commits" if verdict.opening_close else "the commits"
    extent = ", and none is withheld"
    if verdict.withheld_from:
        extent = f" up to position {verdict.withheld_from - 1:,}"
    assurance.proved.append(f"Every balance follows from {source}{extent}.")
    if verdict.closes:
        assurance.proved.append(f"The closes in it ({len(verdict.closes):,}) are right.")
    if verdict.closes_passed_over:
        assurance.not_proved.append(
            f"That {verdict.closes_passed_over:,} of its closes are right: they follow a withheld "
            "commit, or have another format."
        )


def _add_other_views(assurance: Assurance, verdict: ExportVerdict) -> None:
    """Adds what ties the log to the one that other people saw."""
    log = verdict.log
    assurance.add(
        log.confirmed,
        "the casino signed the log's checkpoint",
        "its key is retired, or is in neither --keys nor --policy",
    )
    assurance.add(
        log.witnessed,
        "the chosen witnesses were shown this same log",
        "give a --policy that names them. Their quorum must have cosigned the log",
    )
    if log.witnessed:
        assurance.not_proved.append(
            "That those witnesses are independent. One that the house runs proves nothing."
        )
    if log.witnessed and not log.pinned:
        assurance.not_proved.append(
            "That they cosign no second log for this casino: the policy has no `log` line for "
            f"{log.origin}."
        )
    same = [each for each in verdict.comparisons if each.relation == "same"]
    assurance.proved += [each.detail for each in same]
    if not any(each.kind == "checkpoint" for each in same):
        assurance.not_proved.append(
            "That this is the log which you were shown earlier: that takes a --checkpoint which "
            "it agrees with."
        )


def _add_outside_run(assurance: Assurance, verdict: ExportVerdict, retired_at: str | None) -> None:
    if close := verdict.opening_close:
        retired = f" Its key was retired on {retired_at}." if retired_at else ""
        assurance.not_proved.append(
            f"That the opening balances are right. They are those of close {close.number}, and an "
            f"export with that close inside it proves them.{retired}"
        )
    later = verdict.log.size - verdict.to_position
    rest = f"The log has {later:,} more commits." if later > 0 else "The log may have gone on."
    assurance.not_proved.append(
        f"Anything after position {verdict.to_position:,}, even that it is dated later. {rest}"
    )
    for loss in verdict.losses:
        assurance.not_proved.append(
            f"What the log held past position {loss.position:,} before {loss.time}, when the "
            f"casino declared {LOSSES[loss.cause]}, or that this was needed."
        )
