"""An action shows its effect first and happens once, and the page says what came of it."""

import pytest

from service.projections.adjustments import MAX_SHOWN
from tests.browser import browser, expect, pages
from tests.service.reports.kit import ann, hand, void
from tests.service.web.office.kit import (
    dialog,
    notices,
    office,
    press,
    region,
    rows,
    sign_in,
    tab,
    visit,
)

__all__ = ["ann", "browser", "office", "pages", "tab"]


def disputed(ann, complaint="The card was wrong."):
    return ann.post("/v1/tables/main/rounds/1/disputes", {"complaint": complaint})["id"]


def uphold(page, award):
    page.get_by_label("Outcome").select_option("upheld")
    page.get_by_label("Reason").fill("Our mistake.")
    page.get_by_label("Award in EUR").fill(award)
    press(page, "Resolve…")


def review_adjustment(page, amount):
    press(page, "Adjust…")
    page.get_by_label("Amount").fill(amount)
    page.get_by_label("Reason").fill("Goodwill.")
    press(page, "Review…")


def lose_the_answer(route):
    route.fetch()
    route.abort()


def lose_writes(route):
    route.continue_() if route.request.method == "GET" else route.abort()


def writes_of(page):
    sent = []
    page.on("request", lambda request: request.method != "GET" and sent.append(request.url))
    return sent


@pytest.mark.parametrize("action", ["Uphold and pay 750.00 EUR", "Close the table"])
def test_what_is_cancelled_while_the_server_is_down_never_happens(casino, ann, office, action):
    hand(casino, ann, "4h Qs 2c")
    if action == "Close the table":
        page = office("operator", "tables/main")
        press(page, "Close")
        expect(dialog(page)).to_contain_text("ann49.00 EUR")
    else:
        page = office("operator", f"disputes/{disputed(ann)}")
        uphold(page, "750")
        expect(dialog(page)).to_contain_text("Wallet now 50.00 EUR→Wallet after 800.00 EUR")
    sent = writes_of(page)
    page.route("**/v1/**", lose_writes)
    press(page, action)
    expect(dialog(page)).to_contain_text("may or may not have happened")
    page.route("**/v1/**", lambda route: route.abort())
    press(page, "Cancel")
    expect(notices(page)).to_contain_text("Finding out whether it happened")

    page.unroute("**/v1/**")
    page.clock.fast_forward(3000)
    expect(notices(page)).to_contain_text("It did not happen")
    page.clock.fast_forward(120_000)
    expect(page.get_by_text("The server is not answering")).to_have_count(0)
    assert len([url for url in sent if "stream-tickets" not in url]) == 1
    assert (ann.wallet()["available"], ann.view()["status"]) == (5000, "open")


def test_an_adjustment_whose_answer_is_lost_is_paid_once(casino, ann, office):
    page = office("operator", "players/ann")
    review_adjustment(page, "7.50")
    second_click = "new MouseEvent('click', {detail: 2, bubbles: true, cancelable: true})"
    pay = page.get_by_role("button", name="Pay 7.50 EUR")
    pay.evaluate(f"button => button.dispatchEvent({second_click})")  # after one on Review
    expect(pay).not_to_have_attribute("aria-busy", "true")
    page.route("**/adjustments", lose_the_answer, times=1)
    press(page, "Pay 7.50 EUR")
    page.get_by_role("button", name="Send it again").dblclick()
    expect(notices(page)).to_contain_text("ann was paid 7.50 EUR.")
    assert ann.wallet()["available"] == 5750

    review_adjustment(page, "1")
    page.route("**/adjustments", lose_the_answer, times=1)
    press(page, "Pay 1.00 EUR")
    expect(page.get_by_role("button", name="Send it again")).to_be_visible()
    page.keyboard.press("Escape")
    expect(notices(page)).to_contain_text("It happened")
    expect(page.locator("dialog")).to_have_count(0)
    expect(region(page, "Wallets")).to_contain_text("58.50 EUR")


def test_an_action_that_is_cancelled_on_its_way_is_reported_when_it_arrives(ann, office):
    page = office("operator", "players/ann")
    review_adjustment(page, "2")
    held = []
    page.route("**/adjustments", lambda route: held.append(route))
    with page.expect_request("**/adjustments"):
        press(page, "Pay 2.00 EUR")
    dialog(page).get_by_role("button", name="Cancel").click()
    expect(notices(page)).to_contain_text("Finding out")
    review_adjustment(page, "2")
    expect(dialog(page)).to_contain_text("It is not known yet what came of “Pay ann 2.00 EUR?”")
    held[0].continue_()
    expect(notices(page)).to_contain_text("It happened")
    assert ann.wallet()["available"] == 5200


def test_a_payment_that_is_confirmed_in_an_outage_or_cancelled_at_once_is_not_sent(ann, office):
    page = office("operator", "players/ann")
    review_adjustment(page, "2")
    expect(dialog(page)).to_contain_text("Wallet after")
    sent, held = writes_of(page), []
    page.route("**/v1/players/ann", lambda route: route.abort())
    press(page, "Pay 2.00 EUR")
    expect(dialog(page)).to_contain_text("Nothing was sent. The server did not answer.")

    page.route("**/v1/players/ann", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/players/ann"):
        press(page, "Pay 2.00 EUR")
    pay = dialog(page).get_by_role("button", name="Pay").element_handle()
    dialog(page).get_by_role("button", name="Cancel").click()
    held[0].continue_()
    pay.evaluate("async (pay) => { while (pay.ariaBusy === 'true') await new Promise(setTimeout) }")
    assert (sent, ann.wallet()["available"]) == ([], 5000)


def test_a_payment_without_an_answer_is_remembered_after_the_tab_has_closed(casino, ann, office):
    page = office("operator", "players/ann")
    review_adjustment(page, "7.50")
    page.route("**/adjustments", lose_the_answer, times=1)
    press(page, "Pay 7.50 EUR")
    expect(page.get_by_role("button", name="Send it again")).to_be_visible()
    page.evaluate("sessionStorage.clear()")  # all that closing the tab takes away
    page.reload()
    sign_in(page, casino.operator.token)
    expect(notices(page)).to_contain_text("Pay ann 7.50 EUR?It was sent at 2026-01-05 20:15")
    expect(notices(page).get_by_role("link")).to_have_css("color", "rgb(255, 255, 255)")
    review_adjustment(page, "7.50")
    expect(dialog(page)).to_contain_text("It is not known yet what came of “Pay ann 7.50 EUR?”")

    visit(page, "tables")
    notices(page).get_by_role("link", name="Look under Activity").click()
    expect(page.locator("tbody tr").first).to_contain_text("Paid 7.50 EUR: Goodwill.")
    press(page, "Dismiss")
    assert page.evaluate("localStorage.length") == 0


def test_a_second_dispute_shows_the_stake_and_the_first_award_before_paying(casino, ann, office):
    hand(casino, ann, "4h Qs 2c", bet=300)
    first, second = disputed(ann), disputed(ann, "I want it again.")
    page = office("operator", f"disputes/{second}")
    expect(region(page, "Money on this round")).to_contain_text("Staked3.00 EURReturned0.00 EUR")
    answer = {"outcome": "upheld", "reason": "Our mistake.", "award": 600}
    casino.operator.post(f"/v1/disputes/{first}/resolution", answer)
    uphold(page, "6")
    expect(dialog(page)).to_contain_text("ann has already been given 6.00 EUR on this round")
    expect(dialog(page)).to_contain_text("Upheld and paid 6.00 EUR")
    expect(dialog(page)).to_contain_text("Staked3.00 EUR")

    third = disputed(ann, "And again.")
    casino.operator.post(f"/v1/disputes/{third}/resolution", answer)
    press(page, "Uphold and pay 6.00 EUR")
    expect(dialog(page)).to_contain_text("Nothing was sent, since this has changed")
    expect(dialog(page)).to_contain_text("ann has already been given 12.00 EUR on this round")
    expect(dialog(page).get_by_role("heading")).to_be_focused()
    assert ann.wallet()["available"] == 6200


def test_a_void_stays_with_its_round_and_leads_to_correcting_the_payouts(casino, ann, office):
    bob = casino.seated("bob")
    ann.act("bet", amount=100)
    bob.act("bet", amount=200)
    casino.deal("4h Qs")
    ann.act("raise", amount=100)
    bob.act("stand")
    page = office("operator", "tables/main")
    press(page, "Void round")
    expect(dialog(page).locator("tbody tr")).to_have_text(["1ann2.00 EUR", "2bob2.00 EUR"])
    casino.deal("2c")  # the card on the table was the nine
    page.get_by_label("Reason").fill("A wrong card.")
    press(page, "Void the round")
    expect(dialog(page)).to_contain_text("Round 1 has ended meanwhile, so nothing was voided")
    assert ann.view()["round"]["number"] == 2

    press(page, "Cancel")
    expect(page.get_by_role("link", name="main/2")).to_be_visible()
    press(page, "Void round")
    expect(dialog(page)).to_contain_text("Round 1 is settled, and cannot be voided")
    page.get_by_role("link", name="Correct the payouts of round 1").click()
    page.get_by_label("Third card").select_option("9c")
    press(page, "Work out the payouts")
    for seat in (0, 1):
        rows(page, "Payouts").nth(seat).get_by_role("button", name="Pay 4.00 EUR").click()
        press(page, "Review…")
        press(page, "Pay 4.00 EUR")
        expect(rows(page, "Payouts").nth(seat)).to_contain_text("Right")
    assert (ann.wallet()["available"], bob.wallet()["available"]) == (5400, 9400)


def test_a_wrong_win_is_taken_back_once_the_chips_are_off_the_table(casino, office):
    casino.table(dealing="croupier")
    eve = casino.seated("eve", 10_000)
    hand(casino, eve, "4h Qs 9c")
    corrections = "rounds/main/1/corrections?cards=4h,Qs,2c"
    page = office("operator", corrections)
    press(page, "Take 2.00 EUR…")
    press(page, "Review…")
    expect(dialog(page)).to_contain_text("Another 101.00 EUR is on tables: unseat the player")

    visit(page, "players/eve")
    press(page, "Unseat…")
    expect(dialog(page)).to_contain_text("101.00 EUR goes to their wallet")
    eve.act("bet", amount=100)
    press(page, "Unseat the player")
    expect(dialog(page)).to_contain_text("1.00 EUR is in play")
    void(casino)
    press(page, "Unseat the player")
    expect(dialog(page)).to_contain_text("101.00 EUR goes to their wallet")
    press(page, "Unseat the player")
    expect(region(page, "Player")).to_contain_text("No table")
    visit(page, corrections)
    for name in ("Take 2.00 EUR…", "Review…", "Take 2.00 EUR"):
        press(page, name)
    expect(rows(page, "Payouts")).to_contain_text(["Right"])
    assert eve.wallet() == {"available": 9900, "on_tables": 0}


def test_a_seat_that_a_colleague_has_corrected_meanwhile_is_not_paid_again(casino, ann, office):
    hand(casino, ann, "4h Qs 2c")
    page = office("operator", "rounds/main/1/corrections")
    press(page, "Treat it as void")
    press(page, "Pay 1.00 EUR…")
    press(page, "Review…")
    expect(dialog(page)).to_contain_text("Wallet after 51.00 EUR")
    answer = {"outcome": "upheld", "reason": "Our mistake.", "award": 100}
    casino.operator.post(f"/v1/disputes/{disputed(ann)}/resolution", answer)
    press(page, "Pay 1.00 EUR")
    expect(dialog(page)).to_contain_text("This seat has been adjusted meanwhile")
    expect(rows(page, "Payouts")).to_contain_text(["Right"])
    assert ann.wallet()["available"] == 5100


def test_adjustments_that_a_round_no_longer_lists_still_count(casino, ann, office):
    hand(casino, ann, "4h Qs 2c")
    body = {"currency": "EUR", "reason": "Misread.", "round": "main/1"}
    for number, amount in enumerate([-20, *[1] * MAX_SHOWN], start=1):
        adjustment = {"reference": f"correction-main-1-{number}", "amount": amount}
        casino.operator.post("/v1/players/ann/adjustments", body | adjustment)
    page = office("operator", f"disputes/{disputed(ann)}")
    expect(region(page, "Money on this round")).to_contain_text("+0.80 EUR")

    visit(page, "rounds/main/1/corrections?void=true")
    for name in ("Pay 0.20 EUR…", "Review…", "Pay 0.20 EUR"):
        press(page, name)
    expect(rows(page, "Payouts")).to_contain_text(["Right"])
    assert ann.wallet()["available"] == 5100
