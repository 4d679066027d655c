"""How events change a match. Nothing here validates or draws."""

from msgspec.structs import replace

from casino.event import By
from casino.red_carpet import events as e
from casino.red_carpet.scoring import PACK
from casino.red_carpet.state import CarpetRound, Contestant, Lot, Match, Showdown
from casino.table.events import SeatEvent, TableEvent
from casino.times import Stamp


def evolve(round: CarpetRound, event: TableEvent, at: Stamp) -> CarpetRound:
    state = _evolve_match(round.play, event)
    if isinstance(event, SeatEvent):
        player = _evolve_player(state.players[event.seat], event, at)
        state = replace(state, players={**state.players, event.seat: player})
    if isinstance(event, e.TurnStarted | e.HandScheduled):
        return replace(round, play=state, deadline=event.deadline, decision=at.version)
    return replace(round, play=state)


def _evolve_match(state: Match, event: TableEvent) -> Match:
    match event:
        case e.HandStarted():
            return _started(state, event)
        case e.CardsReceived():
            return replace(state, deck=state.deck[event.count :])
        case e.LotShown():
            return replace(state, lot=Lot(event.cards))
        case e.TurnStarted():
            return replace(state, turn=event.seat)
        case e.BidPlaced():
            assert state.lot is not None
            return replace(state, turn=None, lot=Lot(state.lot.cards, event.points, event.seat))
        case e.BidPassed():
            return replace(state, turn=None)
        case e.LotSold():
            return _lot_ended(state, state.deck[len(event.cards) :], unsold=0)
        case e.LotUnsold():
            size = len(event.cards)
            return _lot_ended(state, state.deck[size:] + state.deck[:size], state.unsold + 1)
        case e.HandShown():
            return _shown(state, event)
    return state


def _evolve_player(player: Contestant, event: SeatEvent, at: Stamp) -> Contestant:
    match event:
        case e.CardsReceived():
            return replace(player, cards=player.cards + event.cards)
        case e.BidPlaced():
            return replace(player, timeouts=0)
        case e.BidPassed():
            return replace(player, passed=True, timeouts=_timeouts(player, event.by))
        case e.LotSold():
            cards, bought = player.cards + event.cards, player.bought + event.cards
            return replace(player, cards=cards, bought=bought, points=player.points - event.points)
        case e.CardsSelected():
            return replace(player, selection=event.cards, timeouts=_timeouts(player, event.by))
        case e.SeatAway():
            return replace(player, away_since=at.version)
        case e.SeatResumed():
            return replace(player, away_since=None, timeouts=0)
    return player


def _timeouts(player: Contestant, by: By) -> int:
    """A move by rule was never the player's to make, so it leaves the count alone."""
    return {"player": 0, "timeout": player.timeouts + 1, "rule": player.timeouts}[by]


def _started(state: Match, event: e.HandStarted) -> Match:
    players = {}
    for seat in event.seats:
        before = state.players.get(seat, Contestant())
        players[seat] = Contestant(before.score, before.timeouts, before.away_since, event.points)
    deck = tuple(range(len(PACK)))
    return Match(players, event.hand, event.dealer, deck, showdowns=state.showdowns)


def _lot_ended(state: Match, deck: tuple[int, ...], unsold: int) -> Match:
    players = {seat: replace(player, passed=False) for seat, player in state.players.items()}
    return replace(state, players=players, deck=deck, unsold=unsold, lot=None)


def _shown(state: Match, event: e.HandShown) -> Match:
    gains = {shown.seat: shown.points for shown in event.shown}
    players = {seat: replace(p, score=p.score + gains[seat]) for seat, p in state.players.items()}
    showdown = Showdown(event.hand, state.dealer, event.shown)
    return replace(state, players=players, showdowns=(*state.showdowns, showdown))
