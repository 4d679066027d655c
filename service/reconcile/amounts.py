"""Parses amounts as people write them. Nothing here is guessed."""

import re
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from service.reconcile.cells import NumberCell
from service.reconcile.errors import Unreadable, quoted
from service.reconcile.symbols import stands_for

DECIMAL_MARKS = {"point": ".", "comma": ","}
EXPONENT_FROM = 10**11  # a spreadsheet shortens a number this large, and drops digits
FLOAT_NOISE = Decimal("1e-6")  # of a minor unit, left in a workbook by a formula's arithmetic

# A point after a letter belongs to a symbol such as "kr.", unless it follows a currency's code.
_BEFORE = r"(?:[^0-9.,]|(?<=[^\W\d_])(?<![A-Za-z]{3})\.){0,16}"
_AFTER = r"(?:[^0-9.,]|(?<=[^\W\d_])\.){0,16}"
_SHAPE = re.compile(rf"({_BEFORE})([0-9.,](?:[0-9.,' ]{{0,38}}[0-9.,])?)({_AFTER})")
_EXPONENT = re.compile(r"([+-]?)([0-9](?:[.,][0-9]{1,30})?e[+-]?[0-9]{1,2})", re.IGNORECASE)
_CREDIT_OR_DEBIT = re.compile(r"(.*?) ?(?<![a-z])(CR|DR)\.?", re.IGNORECASE)
_GROUPED = re.compile(r"[0-9]*|[1-9][0-9]{0,2}(?:([.,' ])(?:[0-9]{2}\1)*[0-9]{3})(?:\1[0-9]{3})*")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_TO_ASCII = str.maketrans("\u2212\u2013\u2019", "--'")

Side = Literal["credit", "debit"]


class ParsedAmount(Struct, frozen=True):
    """An amount whose decimal mark may not be known yet.

    `digits` has its separators. If it `is_computed` it came from a numeric cell or an exponent, and
    has a point. `side` is stated by its column, or by CR after it. DR counts as a minus.
    """

    text: str
    digits: str
    is_negative: bool
    side: Side | None = None
    is_computed: bool = False

    @property
    def is_ambiguous(self) -> bool:
        return not self.is_computed and bool(_AMBIGUOUS.fullmatch(self.digits))

    @property
    def is_zero(self) -> bool:
        return not self.digits.strip("0.,' ")

    @property
    def is_outgoing(self) -> bool:
        return self.side == "debit" if self.side else self.is_negative

    @property
    def decimal_mark(self) -> str | None:
        """The decimal mark, if this amount shows which one the file uses."""
        last = max(self.digits.rfind("."), self.digits.rfind(","))
        if last < 0 or self.is_computed or self.is_ambiguous:
            return None
        separator = self.digits[last]
        if self.digits.count(separator) == 1:
            return separator
        return _other_mark(separator)  # a repeated one separates thousands

    def minor_units(self, mark: str | None, decimals: int) -> int:
        """Returns the amount in minor units, without its sign. `mark` is the decimal mark."""
        if self.is_computed:
            return self._rounded(decimals)
        if mark is None and self.is_ambiguous:
            if decimals:
                raise _unreadable(
                    self.text,
                    "is ambiguous: its mark may start the decimals or separate thousands. "
                    "Give --decimal point or --decimal comma",
                )
            mark = _other_mark(self.digits[-4])
        mark = mark or "."
        whole, _, fraction = self.digits.partition(mark)
        if not (_GROUPED.fullmatch(whole) and (fraction.isdigit() if fraction else whole)):
            raise _unreadable(self.text, f"is not a number with {mark!r} as its decimal mark")
        if fraction[decimals:].strip("0"):
            raise self._too_fine()
        digits = re.sub("[^0-9]", "", whole) + fraction[:decimals].ljust(decimals, "0")
        return int(digits or "0")

    def _rounded(self, decimals: int) -> int:
        exact = Decimal(f"{self.digits}E{decimals}")
        if abs(exact - round(exact)) > FLOAT_NOISE:
            raise self._too_fine()
        return round(exact)

    def _too_fine(self) -> Unreadable:
        return _unreadable(self.text, "has a fraction of a minor unit. Check --units and --decimal")


def parse(text: str, currency: str, side: Side | None = None) -> ParsedAmount:
    """Parses an amount, which may have a sign, brackets, CR or DR, and a code or symbol."""
    plain = text if text.isascii() else text.translate(_TO_ASCII)
    if power := _EXPONENT.fullmatch(plain):
        number = Decimal(power[2].replace(",", "."))
        if number >= EXPONENT_FROM:
            raise _unreadable(text, "has an exponent, so may have lost digits. Export it as text")
        return ParsedAmount(str(text), f"{number:f}", power[1] == "-", side, is_computed=True)
    sign = ""
    if suffixed := len(plain) < 80 and _CREDIT_OR_DEBIT.fullmatch(plain):
        plain = suffixed[1]
        sign, side = ("+", "credit") if suffixed[2].upper() == "CR" else ("-", side)
    shape = _SHAPE.fullmatch(plain)
    if shape is None:
        raise _unreadable(text, "is not a number written in full")
    around = (shape[1] + shape[3]).replace(" ", "")
    sign += re.sub(r"[^-+()]", "", around)
    if sign not in ("", "+", "-", "()") or not stands_for(re.sub(r"[-+()]", "", around), currency):
        raise _unreadable(text, f"is not a number of {currency}")
    return ParsedAmount(
        str(text), shape[2], sign in ("-", "()"), side, isinstance(text, NumberCell)
    )


def looks_like_amount(text: str) -> bool:
    """Whether a cell is a number with little around it, in any currency."""
    shape = _SHAPE.fullmatch(text)
    return bool(_EXPONENT.fullmatch(text) or (shape and len(shape[1] + shape[3]) <= 5))


def _other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def _unreadable(text: str, cause: str) -> Unreadable:
    return Unreadable(f"The amount {quoted(text)} {cause}.")
