"""Formats users' text and amounts for printing."""

import unicodedata

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_CHANGES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: str) -> str:
    """Escapes characters that could move a terminal's cursor, start a line or reverse text."""
    return "".join(ascii(each)[1:-1] if _needs_escaping(each) else each for each in text)


def major_units(amount: int, decimals: int, separator: str = ",") -> str:
    """Writes minor units as an exact decimal number. `separator` goes between the thousands."""
    whole, part = divmod(abs(amount), 10**decimals)
    sign, fraction = "-" if amount < 0 else "", f".{part:0{decimals}}" if decimals else ""
    return sign + f"{whole:,}".replace(",", separator) + fraction


def _needs_escaping(character: str) -> bool:
    return (
        unicodedata.category(character) in _UNPRINTABLE
        or unicodedata.bidirectional(character) in _DIRECTION_CHANGES
    )
