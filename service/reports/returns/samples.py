"""The sets of rounds that the `rtp` report tests: each table's, and those of tables pooled.

A bias that is spread over many small tables shows only in a pool.
"""

from functools import cached_property

from service.reports.content import Row
from service.reports.returns.frequencies import Frequencies
from service.reports.returns.tally import Tally
from service.reports.rounds import PlayedRound
from service.reports.table_settings import terms_of


class ReturnSample:
    """The stakes and returns of a set of rounds.

    `name` begins a sentence, and `about` has the columns that say which rounds these are.
    """

    def __init__(self, name: str, about: Row) -> None:
        self.name, self.about = name, about
        self.tally = Tally()
        self.tables: set[str] = set()

    @cached_property
    def row(self) -> Row:
        """The sample's row in the report. Read it only once every round has been added."""
        return self.about | self.tally.row()


class CardSample:
    """The cards of a set of rounds.

    `name` completes "The cards of", and `about` is as in a `ReturnSample`.
    """

    def __init__(self, name: str, about: Row, played: PlayedRound) -> None:
        self.name, self.about = name, about
        self.cards = Frequencies(played.game.deck)
        self.tables: set[str] = set()

    @cached_property
    def rows(self) -> list[Row]:
        """A row for each test. Read it only once every round has been added."""
        return [self.about | row for row in self.cards.tests()]


class Samples:
    def __init__(self) -> None:
        self.table_returns: dict[str, ReturnSample] = {}
        self.pool_returns: dict[tuple[str, str, str], ReturnSample] = {}  # game, terms, currency
        self.currency_returns: dict[str, ReturnSample] = {}
        self.table_cards: dict[str, CardSample] = {}
        self.pool_cards: dict[tuple[str, int, str], CardSample] = {}  # game, decks, dealing

    def add_return(self, table: str, played: PlayedRound, tally: Tally) -> None:
        game, currency = played.game.name, played.currency
        terms = terms_of(game, played.settings)
        key = game, terms, currency
        if table not in self.table_returns:
            about = {"table": table, "game": game, "currency": currency}
            self.table_returns[table] = ReturnSample(f"Table {table}", about)
        if key not in self.pool_returns:
            name = f"The {currency} tables of {game} with {terms}"
            about = {"game": game, "terms": terms, "currency": currency}
            self.pool_returns[key] = ReturnSample(name, about)
        if currency not in self.currency_returns:
            name = f"The {currency} tables together"
            self.currency_returns[currency] = ReturnSample(name, {"currency": currency})
        pools = self.pool_returns[key], self.currency_returns[currency]
        for sample in (self.table_returns[table], *pools):
            sample.tally.merge(tally)
            sample.tables.add(table)

    def add_cards(self, table: str, played: PlayedRound) -> None:
        """Adds a round's cards. They are pooled by shoe, whatever the currency or pay table."""
        game, decks = played.game.name, played.game.decks(played.settings)
        dealing = "shuffled" if played.game.is_shuffled(played.settings) else "croupier"
        key = game, decks, dealing
        if table not in self.table_cards:
            self.table_cards[table] = CardSample(f"table {table}", {"table": table}, played)
        if key not in self.pool_cards:
            terms = f"decks {decks}, dealing {dealing}"
            name, about = f"the tables of {game} with {terms}", {"game": game, "terms": terms}
            self.pool_cards[key] = CardSample(name, about, played)
        for sample in (self.table_cards[table], self.pool_cards[key]):
            for cards in played.draws:
                sample.cards.add(cards, decks)
                sample.tables.add(table)
