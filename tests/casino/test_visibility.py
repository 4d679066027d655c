import json
import re

import pytest

from casino.event import SPECTATOR, STAFF, Event, Moment, Own, Public, Staff, Viewer, show
from casino.games import GAMES
from casino.player.events import PLAYER_EVENTS
from casino.table.events import TABLE_EVENTS
from tests.casino.red_dog.kit import Bet, Raise, Stand, raising, red_dog

VIEWERS = [SPECTATOR, STAFF, "ann", "bob"]


class Sample(Event, frozen=True, tag="sample/1"):
    player: str
    open: Public[int]
    at: Public[Moment[int | None]]
    audit: Staff[int]
    hand: Own[int]


def everything_shown(table, viewer):
    return json.dumps([table.view(viewer), table.shown(viewer)])


@pytest.mark.parametrize(
    ("viewer", "more"),
    [(SPECTATOR, {}), (Viewer("bob"), {}), (Viewer("ann"), {"hand": 3}), (STAFF, {"audit": 2})],
)
def test_a_field_is_shown_only_to_the_audience_that_it_names(viewer, more):
    public = {"open": 1, "at": "1970-01-01T00:00:00.005Z"}
    assert show(Sample("ann", 1, 5, 2, 3), viewer) == public | more


def test_an_own_field_of_an_event_without_a_player_is_shown_to_nobody():
    class Ownerless(Event, frozen=True, tag="ownerless/1"):
        hand: Own[int]

    assert [show(Ownerless(1), viewer) for viewer in (SPECTATOR, STAFF, Viewer("ann"))] == [{}] * 3


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_event_types_are_unique_names_with_a_schema_version(game):
    tags = [kind.__struct_config__.tag for kind in TABLE_EVENTS + PLAYER_EVENTS + game.events]
    assert len(set(tags)) == len(tags)
    assert [tag for tag in tags if not re.fullmatch(r"[a-z_]+\.[a-z_]+/\d+", tag)] == []


@pytest.mark.parametrize("viewer", VIEWERS, ids=str)
def test_nobody_is_shown_the_seed_or_the_next_card_of_a_live_round(viewer):
    table = raising("4h Qs Td")
    table.play("ann", Raise(5))
    sealed = table.round.sealed_seed
    seed = table.entropy.open(sealed).hex()
    shown = everything_shown(table, viewer)
    assert [secret for secret in (seed, f'"{sealed.nonce}"', '"Td"') if secret in shown] == []
    table.play("bob", Stand())
    assert table.view(viewer)["last_round"]["server_seed"] == seed


@pytest.mark.parametrize("viewer", VIEWERS, ids=str)
def test_only_staff_are_shown_player_ids(viewer):
    table = raising()
    table.play("ann", Raise(5))
    table.cash_out("bob")
    assert bool(re.search(r"\b(ann|bob)\b", everything_shown(table, viewer))) == (viewer is STAFF)


@pytest.mark.parametrize("viewer", VIEWERS, ids=str)
def test_a_client_seed_is_its_owners_alone_until_betting_closes(viewer):
    table = red_dog("4h Qs 9c", {"ann": 10, "bob": 10})
    table.play("ann", Bet(1, "lucky"))
    assert ("lucky" in everything_shown(table, viewer)) == (viewer == "ann")
    table.expire()
    assert "lucky" in everything_shown(table, viewer)


def test_someone_without_a_seat_has_no_you():
    assert [red_dog().view(viewer)["you"] for viewer in (SPECTATOR, STAFF, "bob")] == [None] * 3
