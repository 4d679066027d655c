"""Finds the column of each field in a row of headings."""

import re

from service.reconcile.cells import cleaned, heading_key
from service.reconcile.errors import Unreadable, quoted
from service.reconcile.profile import FIELDS, Profile
from service.reconcile.vocabulary import ANY_OTHER

MAX_LISTED = 40

_LIKE_STATUS = re.compile("status|state$|result|outcome", re.IGNORECASE)
_OTHER_WAYS = {
    "amount": ", or two with --map credit=HEADING,debit=HEADING",
    "currency": ", or give --currency CODE",
}


class Headings:
    """A row of cells read as headings, with the column that each field would have.

    `columns` is by field, and `filters` by the headings of `--only`. `missing` has the heading of
    each column that is needed and not there, by field.
    """

    def __init__(self, cells: list[str], profile: Profile) -> None:
        self.names = [cleaned(cell) for cell in cells]
        self.keys = [heading_key(name) for name in self.names]
        self._profile = profile
        wanted = self._wanted()
        self.columns = {
            field: self.keys.index(heading_key(heading))
            for field, heading in wanted.items()
            if self._has(heading)
        }
        self.filters = {
            heading: self.keys.index(heading_key(heading))
            for heading in profile.only
            if self._has(heading)
        }
        self.missing = {
            field: heading
            for field, heading in wanted.items()
            if field not in self.columns and self._is_needed(field)
        }
        if unfound := [heading for heading in profile.only if heading not in self.filters]:
            self.missing["only"] = unfound[0]
        self.width = max((at for at, name in enumerate(self.names, start=1) if name), default=0)

    @property
    def rank(self) -> tuple[int, int]:
        """Whether it has every needed column, and how many it has. The highest is the headings."""
        return not self.missing, len(self.columns.keys() - {"status"}) + len(self.filters)

    @property
    def unread_status(self) -> str | None:
        """The heading of a column that may hold statuses, if no status column is read or mapped."""
        if "status" in self.columns or "status" in self._profile.map:
            return None
        used = {*self.columns.values(), *self.filters.values()}
        unused = (name for column, name in enumerate(self.names) if column not in used)
        return next(filter(_LIKE_STATUS.search, unused), None)

    def check(self, line: int) -> None:
        """Raises unless each column that is needed is there, once."""
        if self.missing:
            raise Unreadable(self._advice(), line)
        for field, column in (*self.columns.items(), *self.filters.items()):
            is_unasked = field == "status" and not self._is_needed(field)
            if self.keys.count(self.keys[column]) > 1 and not is_unasked:
                cause = f"Two columns are headed {quoted(self.names[column])}. Rename one."
                raise Unreadable(cause, line)

    def _wanted(self) -> dict[str, str]:
        """Returns the heading to look for, by field."""
        mapped = self._profile.map
        wanted = {field: mapped.get(field, field) for field in FIELDS}
        has_own_pair = self._has("credit") and self._has("debit") and not self._has("amount")
        if mapped.keys() & {"credit", "debit"} or (has_own_pair and "amount" not in mapped):
            del wanted["amount"]
        else:
            del wanted["credit"], wanted["debit"]
        if "status" not in mapped and "status" in map(heading_key, mapped.values()):
            del wanted["status"]
        if "withdrawal_reference" not in mapped:
            del wanted["withdrawal_reference"]
        return {field: heading for field, heading in wanted.items() if heading}

    def _is_needed(self, field: str) -> bool:
        profile = self._profile
        match field:
            case _ if field in profile.map:
                return True
            case "type":
                return bool(profile.type.keys() - {ANY_OTHER})
            case "status":
                return bool(profile.status)
            case "currency":
                return not profile.currency
        return field in ("reference", "amount")

    def _has(self, heading: str) -> bool:
        return heading_key(heading) in self.keys

    def _advice(self) -> str:
        field = next(iter(self.missing))
        advice = f"Name the column with --map {field}=HEADING{_OTHER_WAYS.get(field, '')}."
        if field == "only":
            advice = "Check the heading in --only."
        if self.columns:
            advice += f" This line has {', '.join(map(quoted, self.names[:MAX_LISTED]))}."
        if not "".join(self.missing.values()).isascii():
            advice += " If the file is not UTF-8, give its --encoding."
        return f"No column is headed {' or '.join(map(quoted, self.missing.values()))}. {advice}"
