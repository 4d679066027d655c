"""Rounds, replays and ledgers say what happened."""

import json
import re
import threading

import jwt
import pytest

from service.commands.request import new_id
from service.reports.generation import make
from tests.browser import PHONE, browser, expect, pages
from tests.service.reports.kit import ann, hand, void
from tests.service.web.kit import cards_in
from tests.service.web.office.kit import (
    HOUR_MS,
    downloaded,
    office,
    press,
    region,
    rows,
    tab,
)

__all__ = ["ann", "browser", "office", "pages", "tab"]


@pytest.fixture
def environ(environ, tmp_path):
    return environ | {"REDFELT_ARCHIVE_URL": str(tmp_path / "archive")}


def raise_too_late(casino):
    """On 5 January 2026, at a quarter past nine in Paris, Ann raises 412 ms too late."""
    casino.table("main", dealing="croupier")
    ann = casino.seated("ann")
    ann.act("bet", amount=100)
    casino.deal("4h Qs")
    casino.wait(15_000)
    casino.clock.now += 412
    raised = ann.refused("POST", ann.actions_path(), {"type": "raise", "amount": 100})
    assert raised[0] == 409
    casino.clock.now += 2000
    casino.deal("9c")
    ann.cash_out()


def play_five_hours_on(casino):
    """That is the next day in Paris."""
    casino.wait(5 * HOUR_MS)
    ann = casino.seated("ann")
    ann.act("bet", amount=200)
    casino.deal("5c 6d")
    ann.cash_out()


def play_match(casino, target_score):
    casino.table("carpet", "red_carpet", target_score=target_score)
    casino.play([casino.seated(id, table="carpet") for id in ("bob", "cat", "dan")], "carpet")


def test_a_player_s_night_marks_refusals_disputes_and_voids(casino, ann, office):
    hand(casino, ann, "Ah 8s 3c")
    hand(casino, ann, "4h Qs 9c")
    ann.post("/v1/tables/main/rounds/2/disputes", {"complaint": "Too little."})
    ann.act("bet", amount=100)
    ann.refused("POST", ann.actions_path(), {"type": "raise", "amount": 100})
    void(casino)
    ann.refused("POST", ann.actions_path(), {"type": "bet", "amount": 999_999})

    page = office("support", "rounds?player=ann&day=2026-01-05")
    expect(rows(page, "Found").locator(".marks")).to_have_text(
        ["", "Dispute open", "Voided1 refused action"]
    )
    expect(rows(page, "Found").first).to_contain_text("A♥ 3♣ 8♠")
    refused = region(page, "Rounds with refused actions").get_by_role("link")
    expect(refused).to_have_text(["main/4", "main/3"])
    refused.first.click()
    expect(region(page, "Refused actions")).to_contain_text("bet 9,999.99 EUR")


def test_each_line_of_a_ledger_explains_itself(casino, ann, office):
    for cards in ("4h Qs 2c", "4h Qs 9c", "4h 5s"):
        hand(casino, ann, cards)
    ann.act("bet", amount=100)
    void(casino, "A card fell.")
    fix = {"reference": "fix", "currency": "EUR", "amount": -50, "reason": "Overpaid."}
    casino.operator.post("/v1/players/ann/adjustments", fix)

    page = office("support", "players/ann")
    won = "A win: 2.00 EUR for 1.00 EUR staked"
    expect(rows(page, "Ledger")).to_have_count(12)
    assert set(rows(page, "Ledger").locator("[data-title=Movement]").all_text_contents()) == {
        "DepositBy operator (operator)",
        "Buy-in",
        "Bet",
        "Bet lost",
        f"Winnings{won}",
        f"Stake returned{won}",
        "Push: stake returned",
        "Stake refundedA card fell.",
        "Adjustment: takenOverpaid.By operator (operator)",
    }


def test_a_match_between_namesakes_has_seats_ids_a_score_sheet_and_its_rake(casino, office):
    casino.table("carpet", "red_carpet", target_score=1, stake=200, rake_bps=500)
    players = [casino.player(id, name="Alex") for id in ("alex-1", "alex-2")]
    for player in players:
        player.buy_in(1000, "carpet")
    record = casino.play(players, "carpet")

    page = office("auditor", "rounds/carpet/1?at=end")
    for who in ("Seat 1 (Alex, alex-1)", "Seat 2 (Alex, alex-2)"):
        expect(region(page, "This step")).to_contain_text(who)
    expect(region(page, "Table carpet")).to_contain_text("2: Alex")
    sheet = region(page, "Score sheet")
    expect(sheet).to_contain_text("Seat 2 alex-2")
    shown = [card for each in record["hands"] for seat in each["shown"] for card in seat["cards"]]
    assert sorted(cards_in(sheet).split()) == sorted(shown)
    expect(region(page, "Money moved")).to_contain_text("Pot4.00 EURRake0.20 EUR")

    # A step and a change of seat within one frame, whose callbacks are run here.
    page.evaluate(
        """() => {
            const [request, frame] = [requestAnimationFrame, []];
            window.requestAnimationFrame = (callback) => frame.push(callback);
            document.querySelector("[aria-label=Back]").click();
            const seat = document.querySelector("[name=seat]");
            seat.value = "2";
            seat.dispatchEvent(new Event("change"));
            window.requestAnimationFrame = request;
            for (const callback of frame) callback();
        }"""
    )
    expect(region(page, "This step")).to_contain_text("Offered")


def test_an_archived_round_is_found_replayed_and_audited(casino, ann, office):
    hand(casino, ann, "4h Qs 9c")
    hand(casino, ann, "5c 6d")
    casino.house.projector.caught_up()
    assert casino.cli("archive", "--older-than", "0").exit_code == 0
    *_, payout = (e for e in casino.auditor.items("/v1/players/ann/ledger") if e["round"] == 1)
    assert casino.house.log.catalogue.commits(payout["position"], payout["position"])

    page = office("support", "rounds?player=ann")
    page.get_by_role("link", name="main/1").click()
    expect(page.get_by_text("Audit passed")).to_be_visible()
    press(page, "Last step")
    expect(region(page, "This step")).to_contain_text("The round is settled")
    assert cards_in(region(page, "Table main")) == "4h 9c Qs"


def test_a_late_raise_is_found_disputed_replayed_and_resolved(casino, office):
    raise_too_late(casino)
    play_five_hours_on(casino)
    desk = office("support", "rounds", timezone_id="Europe/Paris")
    desk.get_by_label("Player id").fill("ann")
    press(desk, "Last night")
    found = region(desk, "Found")
    expect(found).to_contain_text("2026-01-05 18:00:00 to 2026-01-06 00:00:00 in Europe/Paris")
    expect(found.get_by_role("link")).to_have_text(["main/1"])
    found.get_by_role("link").click()

    expect(desk.get_by_text("Audit passed")).to_be_visible()
    press(desk, "Open a dispute")
    desk.get_by_label("Complaint").fill("I pressed raise and it did not count.")
    press(desk, "Open the dispute")
    desk.get_by_role("textbox", name="Note").fill("It came just after the deadline.")
    press(desk, "Add note")
    expect(region(desk, "Notes")).to_contain_text("support (support)It came just after")
    expect(region(desk, "Resolution")).to_contain_text("It waits for an operator.")
    dispute = desk.url.partition("#/")[2]

    region(desk, "Refused actions").get_by_role("link", name="21:15:15.412").click()
    step = region(desk, "This step")
    expect(step).to_contain_text("Refused: Seat 1 (Ann, ann) asks to raise 1.00 EUR")
    expect(step).to_contain_text("412 ms after the deadline of 21:15:15.000")
    assert cards_in(region(desk, "Table main")) == "4h Qs"
    desk.keyboard.press("ArrowLeft")
    expect(step).to_contain_text("Seat 1 (Ann, ann) stands by timeout")
    press(desk, "Last step")
    expect(step).to_contain_text(re.compile(r"Seat 1 \(Ann, ann\) .* 2.00 EUR"))

    before = casino.operator.get("/v1/players/ann")["wallets"]["EUR"]["available"]
    duty = office("operator", dispute)
    duty.get_by_label("Outcome").select_option("upheld")
    duty.get_by_label("Reason").fill("Our network was slow.")
    duty.get_by_label("Award in EUR").fill("1,000")
    press(duty, "Resolve…")
    expect(duty.get_by_role("alert")).to_contain_text("Must be above zero")
    duty.get_by_label("Award in EUR").fill("1.15")
    press(duty, "Resolve…")
    duty.get_by_role("button", name="Uphold and pay 1.15 EUR").dblclick()
    expect(region(duty, "Resolution")).to_contain_text("Award1.15 EUR")
    assert casino.operator.get("/v1/players/ann")["wallets"]["EUR"]["available"] == before + 115
    duty.get_by_role("link", name="Replay the round").click()
    expect(region(duty, "Adjustments")).to_contain_text("+1.15 EUR")


def test_a_match_is_replayed_as_a_seat_saw_it_and_its_link_opens_at_that_step(casino, office):
    play_match(casino, target_score=250)  # so that its replay has several pages
    steps = casino.auditor.items("/v1/tables/carpet/rounds/1/replay", seat=2)
    assert len(steps) > 200
    page = office("auditor", "rounds")
    page.get_by_label("Table or round id").fill("carpet/1")
    press(page, "Search")
    position, hand = page.get_by_label("Position"), page.get_by_role("group", name="Your cards")
    expect(position).to_have_text(f"Step 1 of {len(steps)}")
    page.keyboard.press("End")
    expect(region(page, "This step")).to_contain_text("The round is settled")
    press(page, "Back")
    expect(page).to_have_url(re.compile(f"at={steps[-2]['version']}$"))
    expect(hand).to_have_count(0)

    page.get_by_label("Seen by").select_option(label="Seat 2: cat")
    expect(hand).to_be_visible()
    assert sorted(cards_in(hand).split()) == sorted(steps[-2]["table"]["you"]["cards"])
    assert page.get_by_role("list", name="Steps").get_by_role("listitem").count() <= 102

    expect(page).to_have_url(re.compile("seat=2"))
    colleague = office("support", page.url.partition("#/")[2], **PHONE)
    expect(colleague.get_by_label("Position")).to_have_text(
        f"Step {len(steps) - 1} of {len(steps)}"
    )
    assert cards_in(colleague.get_by_role("group", name="Your cards")) == cards_in(hand)
    assert colleague.evaluate("document.documentElement.scrollWidth") == 390

    receipt = json.loads(downloaded(page, "Receipt"))["jws"]
    assert "carpet" in json.dumps(jwt.decode(receipt, options={"verify_signature": False}))
    saved = casino.house.keyring.path.with_name("evidence.json")
    saved.write_text(downloaded(page, "Evidence"), "utf-8")
    assert casino.cli("verify", str(saved)).exit_code == 0


def test_a_match_of_ten_thousand_steps_holds_few_views_and_few_rows(casino, office):
    """Playing one would take a minute, so the viewer is given one real step, repeated."""
    play_match(casino, target_score=1)
    url = "/v1/tables/carpet/rounds/1"
    step = casino.auditor.get(f"{url}/replay", limit=20)["items"][-1]
    page = office(None)
    page.evaluate(
        """async ([step, round]) => {
            const { Viewer } = await import("/assets/office/replay/viewer.js");
            window.asked = [];
            async function get(_, { cursor, limit }) {
                const first = Number(cursor ?? 1);
                asked.push(first);
                const at = (n) => ({ ...step, version: n, table: { ...step.table, id: `${n}` } });
                const items = Array.from({ length: limit }, (_, i) => at(first + i));
                return { items, next: first + limit > 10000 ? null : String(first + limit) };
            }
            const { signal } = new AbortController();
            const unit = step.table;
            const viewer = new Viewer({ api: { get }, round, unit, refusals: [], signal });
            document.querySelector("main").replaceChildren(viewer.open("", "9990"));
        }""",
        [step, casino.auditor.get(url)],
    )
    expect(page.get_by_label("Position")).to_have_text("Step 9990 of 10000")
    expect(region(page, "Table 9990")).to_be_visible()
    assert page.get_by_role("list", name="Steps").get_by_role("listitem").count() == 101
    page.keyboard.press("Home")
    page.keyboard.press("PageDown")
    expect(region(page, "Table 26")).to_be_visible()
    assert page.evaluate("asked") == [*range(1, 10_000, 200), 1]


def test_a_report_is_asked_for_and_comes_with_its_chart_and_files(casino, office):
    raise_too_late(casino)
    page = office("auditor", "reports")
    page.get_by_label("Times in").select_option("Europe/Paris")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Paris")
    page.get_by_label("Kind").select_option(label="Return to player")
    for day in ("First day", "Last day"):
        page.get_by_label(day).fill("2026-01-05")
    press(page, "Ask for it")
    expect(region(page, "Progress")).to_be_visible()
    house, id = casino.house, page.url.rpartition("/")[2]
    make(house.handler, house.projector, house.keyring, id, threading.Event())
    page.clock.fast_forward(2000)
    report = page.frame_locator("iframe")
    expect(report.get_by_role("img").first).to_be_visible()
    expect(report.locator("svg rect").first).not_to_have_css("fill", "rgb(0, 0, 0)")
    result = json.loads(downloaded(page, "JSON"))
    assert (result["from"], result["to"]) == (
        "2026-01-04T23:00:00.000Z",
        "2026-01-05T23:00:00.000Z",
    )
    assert "main" in downloaded(page, "CSV")
    assert "main" in downloaded(page, "Tables").splitlines()[1]


def test_a_player_s_page_shows_wallets_limits_and_the_whole_ledger(casino, office):
    for _ in range(51):
        casino.deposit("kim", 100, "JPY", new_id())
    casino.operator.ok("PUT", "/v1/players/kim/limits", {"currency": "EUR", "weekly": 5000})
    page = office("support", "players/kim")
    expect(region(page, "Wallets")).to_contain_text("5,100 JPY")
    expect(region(page, "Loss limits")).to_contain_text("Weekly50.00 EUR")
    region(page, "Ledger").get_by_role("button", name="Show more").click()
    expect(region(page, "Ledger").locator("tbody tr")).to_have_count(51)


def test_periods_follow_the_zone_s_own_clock_changes(office):
    periods = office(None).evaluate(
        """async () => {
            const { around, days, showIn } = await import("/assets/office/zones.js");
            showIn("Europe/Paris");
            const paris = [days("2026-03-29", "2026-03-29"), around("2026-10-25", "02:30", 15)];
            showIn("America/Santiago");
            return [...paris, days("2026-09-06", "2026-09-06")];
        }"""
    )
    assert [(period["from"][:16], period["to"][:16]) for period in periods] == [
        ("2026-03-28T23:00", "2026-03-29T22:00"),  # a day of 23 hours
        ("2026-10-25T00:15", "2026-10-25T01:45"),  # half past two comes twice
        ("2026-09-06T04:00", "2026-09-07T03:00"),  # a day with no midnight
    ]
