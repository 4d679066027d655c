"""Every account's opening balance, movements and closing balance, from the postings alone."""

from collections import Counter, defaultdict

from service.reports.books import Account, Books, owners
from service.reports.content import Bars, ReportContent
from service.reports.source import Source

BALANCES = "currency $opening $credits $debits $closing"
TOTALS_NOTE = (
    "Credits came into an account and debits left it. Outside is the world beyond the casino, "
    "so it falls with each deposit. An operator account is what a player has won or lost from the "
    "operator's own wallet. Over all accounts, each currency adds up to zero."
)


def fill(content: ReportContent, source: Source) -> None:
    content.title = "Ledger"
    books = Books(content, source)
    books.bring_forward()
    for entry in source.entries():
        books.enter(entry)
    content.record_span(source.span)
    totals = content.add_section("totals", "Totals", f"type {BALANCES}", TOTALS_NOTE)
    _list_held(content, books)
    moved = content.add_section("movements", "Movements", "type currency postings $amount")
    for (currency, type), count in sorted(books.counts.items()):
        amount = books.amounts[currency, type]
        moved.add({"type": type, "currency": currency, "postings": count, "amount": amount})
    bars: defaultdict[str, list[tuple[str, float, str]]] = defaultdict(list)
    for (currency, type), total in _list_accounts(content, books).items():
        totals.add({"type": type, "currency": currency, **total})
        closing = total["closing"]
        bars[currency].append((type, closing, content.formatter.amount(closing, currency)))
    content.charts += [Bars(f"Closing balances in {code}", rows) for code, rows in bars.items()]


def _list_held(content: ReportContent, books: Books) -> None:
    columns, note = "round player currency $amount", "Stakes at the end of the period."
    section = content.add_section("unfinished_rounds", "Held in unfinished rounds", columns, note)
    for table, stakes in sorted(books.held.items()):
        for (round, player, currency), amount in stakes.items():
            if amount and books.source.concerns(table, player):
                about = {"round": f"{table}/{round}", "player": player, "currency": currency}
                section.add({**about, "amount": amount})


def _list_accounts(content: ReportContent, books: Books) -> dict[tuple[str, str], Counter[str]]:
    """Lists the accounts, and returns the totals for each currency and type of account."""
    note = "An account that held nothing and did not move is left out."
    section = content.add_section("accounts", "Accounts", f"account {BALANCES}", note)
    totals: dict[tuple[str, str], Counter[str]] = {}
    for (currency, name), account in sorted(_grouped(books).items()):
        row = account.row()
        if any(row.values()) and content.spec.concerns(*owners(name)):
            section.add({"account": name, "currency": currency} | row)
            totals.setdefault((currency, name.partition(":")[0]), Counter()).update(row)
    content.figures["account_count"] = section.count
    return totals


def _grouped(books: Books) -> dict[tuple[str, str], Account]:
    """The accounts, with those of a table's copies added to the original's."""
    grouped = books.accounts.copy()
    for (currency, name), account in books.accounts.items():
        table, _ = owners(name)
        if table and (original := books.source.reported_as(table)) != table:
            into = grouped[currency, name.replace(f":{table}", f":{original}", 1)]
            into.opening += account.opening
            into.credits += account.credits
            into.debits += account.debits
            del grouped[currency, name]
    return grouped
