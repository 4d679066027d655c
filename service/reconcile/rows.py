"""Reads one record as a note, a movement, or a movement that is left out."""

import re
from collections.abc import Mapping

from msgspec import UNSET
from msgspec.structs import replace

from service.reconcile import amounts, notes
from service.reconcile.amounts import ParsedAmount, Side
from service.reconcile.cells import UNCALCULATED, ErrorCell, cleaned, heading_key, value_key
from service.reconcile.errors import MAX_ECHO, Unreadable, quoted
from service.reconcile.movements import Row, Sign
from service.reconcile.profile import Profile
from service.reconcile.sheets import Sheet
from service.reconcile.vocabulary import (
    ANY_OTHER,
    IGNORE,
    OUTGOING,
    PAYMENT_TYPES,
    SIGNED,
    STATUSES,
    WALLET_TYPES,
)

_SHORTENED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)
_LEAVE_OUT = "If such rows are no players' money, leave them out with --only or --type."
_IF_EMPTY = {
    "reference": _LEAVE_OUT,
    "player": "To match by reference alone, give --map player= with no heading.",
    "type": "Say what an empty one means with --type =MEANING.",
    "currency": "Give --currency CODE for such rows.",
    "amount": _LEAVE_OUT,
}

Fields = dict[str, str]


class RowReader:
    """Reads the records of one sheet. A row's `amount` is 0 until the decimal mark is known."""

    def __init__(self, sheet: Sheet, profile: Profile, currencies: Mapping[str, int]) -> None:
        self._sheet, self._headings = sheet.name or UNSET, sheet.headings
        self._profile, self._currencies = profile, currencies
        self._types = (WALLET_TYPES if profile.wallet else PAYMENT_TYPES) | profile.type
        self._statuses = self._statuses_in_only() | STATUSES | profile.status

    def fields(self, cells: list[str]) -> Fields:
        """Returns the cell of each field that the sheet has a column for."""
        return {field: _cell_at(cells, column) for field, column in self._headings.columns.items()}

    def repeats_headings(self, fields: Fields) -> bool:
        keys, columns = self._headings.keys, self._headings.columns
        return all(heading_key(cell) == keys[columns[field]] for field, cell in fields.items())

    def is_note(self, cells: list[str], fields: Fields) -> bool:
        return notes.is_note(cells, fields, self._types, self._currencies)

    def is_movement(self, fields: Fields) -> bool:
        """Whether a record is a whole movement, with nothing wrong."""
        try:
            self._movement(0, fields)
        except Unreadable:
            return False
        return True

    def row(self, line: int, cells: list[str], fields: Fields) -> tuple[Row, ParsedAmount | None]:
        """Returns the row and its amount. Only a row that is left out may have none."""
        is_csv = self._sheet is UNSET  # in a workbook, such cells are remarks beside the table
        if is_csv and any(map(cleaned, cells[self._headings.width :])):
            raise Unreadable("There are more cells than headings. Quote a value with a delimiter.")
        reason = self._why_left_out(cells, fields)
        if not reason:
            unknown_status = self._unknown_status(fields)
            row, amount = self._movement(line, fields)
            return replace(row, unknown_status=unknown_status), amount
        row, known_amount = self._as_much_as_is_readable(line, fields)
        is_reversed = self._status(fields) == "reversed"
        return replace(row, left_out=reason, is_reversed=is_reversed), known_amount

    def _as_much_as_is_readable(self, line: int, fields: Fields) -> tuple[Row, ParsedAmount | None]:
        try:
            return self._movement(line, fields)
        except Unreadable:
            reference, player = self._prefixed(fields["reference"]), str(fields.get("player", ""))
            return Row(reference, player, "", "", 0, line, self._sheet), None

    def _statuses_in_only(self) -> dict[str, str]:
        """Returns the statuses that `--only` asks for. They count as completed."""
        status = self._headings.columns.get("status")
        chosen = [heading for heading, at in self._headings.filters.items() if at == status]
        return {value: "completed" for heading in chosen for value in self._profile.only[heading]}

    def _why_left_out(self, cells: list[str], fields: Fields) -> str | None:
        for heading, column in self._headings.filters.items():
            value = _require_result(heading, _cell_at(cells, column))
            if value_key(value) not in self._profile.only[heading]:
                return f"{heading} is {quoted(value)}"
        if self._stated_type(fields) == IGNORE:
            return f"type is {quoted(_require_result('type', fields.get('type', '')))}"
        if self._status(fields) not in ("completed", None):
            return f"status is {quoted(_require_result('status', fields['status']))}"
        return None

    def _status(self, fields: Fields) -> str | None:
        if "status" not in fields:
            return "completed"
        return self._statuses.get(value_key(fields["status"])) or self._statuses.get(ANY_OTHER)

    def _unknown_status(self, fields: Fields) -> str | None:
        """Returns a status that has no meaning. It is refused if the user has stated others."""
        if self._status(fields):
            return None
        unknown = _require_result("status", fields["status"])
        if self._profile.status or "status" in self._profile.map:
            raise Unreadable(
                f"The status {quoted(unknown)} is not known. Say what it means with "
                f"--status {quoted(f'{unknown}=completed')}, or failed, pending or reversed."
            )
        return unknown[:MAX_ECHO]

    def _movement(self, line: int, fields: Fields) -> tuple[Row, ParsedAmount]:
        player = _id("player", fields["player"]) if "player" in fields else ""
        type = self._stated_type(fields)
        if type is None:
            raise self._unknown_type(_require_filled("type", fields["type"]))
        currency = self._currency(fields.get("currency") or self._profile.currency)
        amount = _amount(fields, currency)
        if type in (SIGNED, IGNORE):
            type = self._type_by_sign(amount, fields["reference"])
        sign = _sign(type, amount)
        own = fields.get("withdrawal_reference") if type == "withdrawal" else None
        reference = self._prefixed(_id("reference", own or fields["reference"]))
        return Row(reference, player, type, currency, 0, line, self._sheet, sign=sign), amount

    def _stated_type(self, fields: Fields) -> str | None:
        if "type" not in fields:
            return self._types.get(ANY_OTHER, SIGNED)
        return self._types.get(value_key(fields["type"])) or self._types.get(ANY_OTHER)

    def _type_by_sign(self, amount: ParsedAmount, reference: str) -> str:
        if not self._profile.wallet:
            return "withdrawal" if amount.is_outgoing else "deposit"
        if amount.is_outgoing:
            return "bet"
        return "rollback" if reference.endswith("-rollback") else "win"

    def _unknown_type(self, text: str) -> Unreadable:
        if self._profile.wallet:
            known, first, others = "not bet, win or rollback", "bet", "win, rollback"
        else:
            known, first, others = "neither deposit nor withdrawal", "deposit", "withdrawal"
        advice = f"Say what it means with --type {quoted(f'{text}={first}')}"
        advice += f", or {others}, {SIGNED} or {IGNORE}."
        if value_key(text) in WALLET_TYPES:
            advice += " For your wallet's statement, give --wallet."
        return Unreadable(f"The type {quoted(text)} is {known}. {advice}")

    def _currency(self, text: str) -> str:
        currency = _require_filled("currency", text).upper()
        if currency not in self._currencies:
            raise Unreadable(f"The currency {quoted(text)} is neither ISO 4217 nor declared.")
        return currency

    def _prefixed(self, reference: str) -> str:
        prefixes = self._profile.reference_prefix
        if reference and prefixes and not reference.startswith(prefixes):
            return prefixes[0] + reference
        return str(reference)


def _cell_at(cells: list[str], column: int) -> str:
    return cleaned(cells[column]) if column < len(cells) else ""


def _require_result(field: str, cell: str) -> str:
    """Returns a cell, unless it is a formula with an error or with no saved result."""
    if cell is UNCALCULATED:
        advice = "Open the workbook in a spreadsheet, and save it."
        raise Unreadable(f"The {field} is a formula with no saved result. {advice}")
    if isinstance(cell, ErrorCell):
        raise Unreadable(f"The {field} {quoted(cell)} is a formula's error. Mend the formula.")
    return cell


def _require_filled(field: str, cell: str) -> str:
    if not cell:
        raise Unreadable(f"The {field} is empty. {_IF_EMPTY[field]}")
    return _require_result(field, cell)


def _id(field: str, cell: str) -> str:
    if _SHORTENED.fullmatch(_require_filled(field, cell)):
        cause = "has an exponent, so may have lost digits. Export it as text"
        raise Unreadable(f"The {field} {quoted(cell)} {cause}.")
    return str(cell)


def _amount(fields: Fields, currency: str) -> ParsedAmount:
    if "amount" in fields:
        return amounts.parse(_require_filled("amount", fields["amount"]), currency)
    sides: tuple[Side, ...] = ("credit", "debit")
    found = [
        amounts.parse(_require_result(side, fields[side]), currency, side)
        for side in sides
        if fields.get(side, "") not in ("", "-")
    ]
    if not found:
        raise Unreadable(f"The credit and the debit are empty. {_LEAVE_OUT}")
    moved = [amount for amount in found if not amount.is_zero]
    if len(moved) > 1:
        raise Unreadable("The row has both a credit and a debit. Check --map, or split the row.")
    return (moved or found)[0]


def _sign(type: str, amount: ParsedAmount) -> Sign | None:
    """Returns how money going out is signed. Money coming in must not be signed as going out."""
    if type in OUTGOING:
        if amount.is_zero:
            return None
        if amount.side == "credit":
            return "credit"
        return "minus" if amount.is_negative else "plus"
    if not (amount.is_negative or (amount.is_outgoing and not amount.is_zero)):
        return None
    if type == "deposit":
        raise Unreadable(
            f"A deposit of {quoted(amount.text)} going out may be a reversal. List it as a "
            f"withdrawal, or let the sign decide with --type VALUE={SIGNED}."
        )
    cause = "takes money from the player. Only a bet may"
    raise Unreadable(f"A {type} of {quoted(amount.text)} {cause}.")
