"""Cards, written rank then suit: `Qs`, `Th`. The ace is always high."""

from functools import cache
from typing import Annotated

from msgspec import Meta

RANKS = "23456789TJQKA"
SUITS = "cdhs"

Card = Annotated[str, Meta(title="Card", description="Rank then suit, such as `Qs` or `Th`.")]

_VALUES = {letter: value for value, letter in enumerate(RANKS, start=2)}


def rank(card: Card) -> int:
    """2 for a two, up to 14 for an ace."""
    return _VALUES[card[0]]


def parse_card(text: str) -> Card:
    """Read a card as people type it: any letter case, and `10` for `T`."""
    letter, suit = text[:-1].upper().replace("10", "T"), text[-1:].lower()
    # Some non-ASCII letters change case into ASCII ones.
    if not text.isascii() or letter not in _VALUES or suit not in tuple(SUITS):
        raise ValueError("Must be a rank (2-9, T or 10, J, Q, K, A) then a suit (c, d, h, s).")
    return letter + suit


@cache
def pack(decks: int = 1, ranks: str = RANKS) -> tuple[Card, ...]:
    """The unshuffled pack: deck after deck, suit after suit, rising ranks."""
    return tuple(letter + suit for suit in SUITS for letter in ranks) * decks
