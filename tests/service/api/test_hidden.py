"""Nobody else is told a hidden card or a live seed."""

import re

import pytest

from service.process.logs import configure_logs
from tests.service.api.test_red_carpet import ACTIONS, offered, start

TABLE = "/v1/tables/main"


def cards_in(text):
    return set(re.findall(r"(?<![\w.-])[7-9TJQKA][cdhs](?![\w.-])", text))


def live_seed(casino):
    sealed = casino.house.history.table("main").table.round.sealed_seed
    return casino.house.keyring.open(sealed).hex(), sealed.nonce


def all_that_is_told(client, number=1):
    """Every answer about the table, refusals included."""
    version, round = client.view()["version"], f"{TABLE}/rounds/{number}"
    paths = [f"{TABLE}?version={each}" for each in range(1, version + 2)]
    paths += [f"{TABLE}{more}" for more in ("", "/events?limit=500", "/ledger", "/rounds")]
    paths += [f"{round}{more}" for more in ("", "/replay?limit=500", "/replay?seat=1", "/refusals")]
    paths += [f"{round}/receipt", f"{round}/evidence", "/v1/tables"]
    paths += [f"/v1/players/ann{more}" for more in ("", "/ledger", "/rounds")]
    answers = [client.send("GET", path) for path in paths]
    assert max(answer.status_code for answer in answers) < 500
    return "\n".join(f"{answer.headers}{answer.text}" for answer in answers)


@pytest.fixture
def selecting(casino):
    """Ann has been refused a selection, and has made one. Gives her cards never seen face up."""
    ann, bob = players = start(casino)
    lots = set()
    while (round := ann.view()["round"])["phase"] == "bidding":
        player = players[round["turn"] - 1]
        lots |= set(round["lot"]["cards"])
        player.post(ACTIONS, offered(player, "pass"))
    hidden = [card for card in ann.view()["you"]["cards"] if card not in lots]
    chosen = list(dict.fromkeys(hidden + ann.view()["you"]["cards"]))[:4]
    select = offered(ann, "select", cards=chosen)
    ann.refused("POST", ACTIONS, select | {"cards": [chosen[0], *chosen[:3]]})
    ann.refused("POST", ACTIONS, select | {"decision": 0})
    ann.post(ACTIONS, select)
    assert len(hidden) >= 2
    return ann, bob, set(hidden)


def test_no_answer_tells_others_a_hand_or_anyone_the_seed(casino, selecting):
    ann, bob, hidden = selecting
    staff = [casino.operator, casino.auditor, casino.support, casino.croupier]
    told = [all_that_is_told(other) for other in (bob, casino.player("eve"), *staff)]
    told += [casino.cli("replay", "main/1", *flags).output for flags in ([], ["--json"])]
    own = all_that_is_told(ann)

    assert hidden <= cards_in(own)
    assert [hidden & cards_in(text) for text in told] == [set()] * 8
    assert not any(secret in text for secret in live_seed(casino) for text in (own, *told))


def test_a_wrong_guess_is_refused_alike_whoever_holds_the_card(selecting):
    _, bob, hidden = selecting
    held = bob.view()["you"]["cards"]
    guesses = {rank + suit for rank in "789TJQKA" for suit in "cdhs"} - set(held)
    select = offered(bob, "select")
    answers = {bob.send("POST", ACTIONS, select | {"cards": [*held[:3], g]}).text for g in guesses}
    assert hidden < guesses
    assert len(answers) == 1


def test_a_failure_logs_no_card_seed_or_token(casino, selecting, capsys, monkeypatch):
    ann, _, hidden = selecting
    configure_logs()
    monkeypatch.setattr("casino.table.view.view", lambda *_: 1 / 0)
    answer = ann.send("GET", TABLE)
    told = answer.text + capsys.readouterr().err
    assert (answer.status_code, "ZeroDivisionError" in told) == (500, True)
    assert not hidden & cards_in(told)
    assert not any(secret in told for secret in (*live_seed(casino), ann.token))


def test_staff_see_a_seats_hand_once_the_seed_is_out(casino, selecting):
    _, bob, hidden = selecting
    seed, _ = live_seed(casino)
    casino.operator.post(f"{TABLE}/rounds/1/void", {"reason": "Fire drill."})
    path = f"{TABLE}/rounds/1/replay?seat=1"
    assert hidden <= cards_in(casino.support.send("GET", path).text)
    assert bob.refused("GET", path) == (403, "forbidden")
    assert bob.view()["last_round"]["server_seed"] == seed


def test_a_selection_sent_to_an_ended_match_does_not_show_the_live_hand(casino):
    ann, _ = players = start(casino)
    casino.operator.post(f"{TABLE}/rounds/1/void", {"reason": "Fire drill."})
    for player in players:
        player.act("bet", amount=100)
    cards = ann.view()["you"]["cards"] * 2
    astray = {"type": "select", "decision": 1, "cards": cards}
    assert ann.refused("POST", ACTIONS, astray) == (409, "round_over")

    (shown,) = casino.support.items(f"{TABLE}/rounds/1/refusals")
    assert shown["action"] == {"type": "select", "decision": 1}
    assert ann.items(f"{TABLE}/rounds/1/refusals")[0]["action"] == astray
    assert "tried to select: " in casino.cli("replay", "main/1", "--seat", "1").output


def test_no_answer_tells_a_live_red_dog_seed(casino):
    casino.table()
    ann = casino.seated("ann")
    while (update := ann.act("bet", amount=1))["table"]["round"]["phase"] != "raising":
        pass
    number = update["table"]["round"]["number"]
    told = str(update) + "".join(all_that_is_told(c, number) for c in (ann, casino.operator))
    assert not any(secret in told for secret in live_seed(casino))


@pytest.mark.parametrize(
    ("method", "path", "body", "intent"),
    [
        ("POST", "exclusions", {"days": 1}, "exclude"),
        ("PUT", "limits", {"currency": "EUR", "daily": 1}, "set_limits"),
    ],
)
def test_the_table_is_not_told_that_a_player_is_protecting_themselves(
    casino, method, path, body, intent
):
    casino.table()
    ann, bob = casino.seated("ann"), casino.seated("bob")
    ann.ok(method, f"/v1/players/ann/{path}", body)
    for client, told in [(bob, "cash_out"), (casino.auditor, intent)]:
        for history in ("events", "rounds/1/replay"):
            assert client.items(f"{TABLE}/{history}")[-1]["cause"]["intent"] == told
