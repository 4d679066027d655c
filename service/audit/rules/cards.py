"""The deck and the verifiable shuffle."""

import hashlib
import hmac
import struct
from collections.abc import Iterator, Sequence
from itertools import count

from service.audit.rules.stored import HEX_256, Cards

RANKS = "23456789TJQKA"
DECK = tuple(rank + suit for suit in "cdhs" for rank in RANKS)
RANK = {card: RANKS.index(card[0]) for card in DECK}


def committed_seed(server_seed: str | None, commitment: str | None) -> bytes | None:
    """Returns the server seed, if it is shown and is the one that was committed to."""
    if server_seed is None or not HEX_256.fullmatch(server_seed):
        return None
    seed = bytes.fromhex(server_seed)
    return seed if hashlib.sha256(seed).hexdigest() == commitment else None


def words(seed: bytes, round_id: str, hand: int, client_seeds: Sequence[str]) -> Iterator[int]:
    """Yields the 32-bit random numbers that the seeds produce for one hand."""
    start = f"{round_id}:{hand}:{','.join(client_seeds)}"
    for block in count():
        text = f"{start}:{block}"
        yield from struct.unpack(">8I", hmac.digest(seed, text.encode(), "sha256"))


def below(numbers: Iterator[int], n: int) -> int:
    """Returns a uniform number under `n`, by rejection sampling."""
    limit = 2**32 - 2**32 % n
    while (word := next(numbers)) >= limit:
        pass
    return word % n


def shuffled(numbers: Iterator[int], pack: Cards, wanted: int) -> Cards:
    """Returns the first `wanted` cards of a Fisher-Yates shuffle."""
    cards = list(pack)
    for i in range(wanted):
        j = i + below(numbers, len(cards) - i)
        cards[i], cards[j] = cards[j], cards[i]
    return tuple(cards[:wanted])
