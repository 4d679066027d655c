"""Whether postings move what their event says, and the balances that they lead to."""

from collections import defaultdict
from collections.abc import Mapping

from service.audit.rules.stored import Posting


class Accounts:
    """Every account's balance, from the postings alone."""

    def __init__(self, saved: Mapping[str, dict[str, int]]) -> None:
        balances = {currency: dict(accounts) for currency, accounts in saved.items()}
        self._balances = defaultdict[str, dict[str, int]](dict, balances)

    def post(self, postings: tuple[Posting, ...]) -> None:
        for posting in postings:
            accounts = self._balances[posting.currency]
            # A balance of 0 is dropped, or every stack and stake would stay for ever.
            if balance := accounts.pop(posting.source, 0) - posting.amount:
                accounts[posting.source] = balance
            if balance := accounts.pop(posting.target, 0) + posting.amount:
                accounts[posting.target] = balance

    def saved(self) -> dict[str, dict[str, int]]:
        by_currency = sorted(self._balances.items())
        return {currency: dict(sorted(held.items())) for currency, held in by_currency if held}


def net(postings: tuple[Posting, ...]) -> dict[str, int]:
    """What each account gains."""
    gains: dict[str, int] = {}
    for posting in postings:
        gains[posting.source] = gains.get(posting.source, 0) - posting.amount
        gains[posting.target] = gains.get(posting.target, 0) + posting.amount
    return gains


def moves(postings: tuple[Posting, ...], currency: str, gains: dict[str, int]) -> bool:
    """Whether the postings are positive, in the currency, and add up to `gains` by account."""
    unpaid = gains.copy()
    for posting in postings:
        source, target, amount = posting.source, posting.target, posting.amount
        are_both_due_to_change = gains.get(source) and gains.get(target)
        if amount <= 0 or posting.currency != currency or not are_both_due_to_change:
            return False
        unpaid[source] += amount
        unpaid[target] -= amount
    return not any(unpaid.values())
