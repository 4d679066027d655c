"""The settings that a round records."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Duration = Annotated[int, Meta(ge=50, le=86_400_000)]
Amount = Annotated[int, Meta(ge=1, le=10**12)]
Hundred = Annotated[int, Meta(ge=1, le=100)]


class Settings(Struct):
    seats: Annotated[int, Meta(ge=1, le=7)]
    min_buy_in: Amount
    max_buy_in: Amount
    betting_ms: Duration
    betting_wait_ms: Duration
    decision_ms: Duration
    deal_when_all_bet: bool
    idle_ms: Duration


class PayTable(Struct):
    spread_1: Hundred
    spread_2: Hundred
    spread_3: Hundred
    spread_4_plus: Hundred
    three_of_a_kind: Hundred


class DogSettings(Settings):
    decks: Annotated[int, Meta(ge=1, le=8)]
    min_bet: Amount
    max_bet: Amount
    pay_table: PayTable
    dealing: Literal["shuffled", "croupier"]
    dealing_ms: Duration


class CarpetSettings(Settings):
    seats: Annotated[int, Meta(ge=2, le=4)]
    stake: Amount
    rake_bps: Annotated[int, Meta(ge=0, le=1000)]
    target_score: Annotated[int, Meta(ge=1, le=1000)]
    bidding_points: Hundred
    bidding: Literal["dealer_first", "dealer_last"]
    opening_bid: Hundred
    red_carpet: Literal["red_aces_and_sevens", "any_red_two_pair"]
    first_dealer: int | None
    result_ms: Annotated[int, Meta(ge=0, le=86_400_000)]
