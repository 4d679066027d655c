"""Tables that play from the operator's wallet: their replays, and their transfers."""

import re

from beexar import WalletError

from tests.browser import browser, expect, pages
from tests.service.operator_wallet.kit import casino, open_table, seated, send_outbox, wallet
from tests.service.reports.kit import hand
from tests.service.web.office.kit import MARKUP, dialog, office, press, region, rows, tab, visit

__all__ = ["browser", "casino", "office", "pages", "tab", "wallet"]


def test_support_sees_the_wallets_answers_and_each_transfers_outcome(casino, wallet, office):
    open_table(casino, dealing="croupier")
    ann = seated(casino, wallet, "ann")
    ann.refused("POST", ann.actions_path(), {"type": "bet", "amount": 10_001})
    hand(casino, ann, "4h Qs 9c")
    wallet.ledger.refusing["win"] = WalletError.invalid_player()
    send_outbox(casino)
    (parked,) = casino.support.items("/v1/transfers", status="parked")

    page = office("support", "rounds/main/1")
    expect(page.get_by_label("Steps")).to_contain_text("Seat 1 (Ann, ann) brings no chips")
    region(page, "Refused actions").get_by_role("button").click()
    answer = re.compile(r"The wallet refused it after [\d.]+ m?s: insufficient_funds \(100\)")
    expect(region(page, "This step")).to_contain_text(answer)
    transfers = rows(page, "Wallet transfers")
    expect(transfers).to_contain_text(["100.01 EURDeclined", "1.00 EURDone", "2.00 EURParked"])

    casino.operator.post(
        f"/v1/players/ann/transfers/{parked['id']}/settlements", {"reason": MARKUP}
    )
    page.reload()
    expect(transfers.last).to_contain_text(f"DoneMarked as settled:{MARKUP}")


def test_a_parked_win_is_retried_and_another_is_marked_as_settled(casino, wallet, office):
    open_table(casino, dealing="croupier")
    ann = seated(casino, wallet, "ann")
    wallet.ledger.refusing["win"] = WalletError.invalid_player()
    for bet in (100, 300):
        hand(casino, ann, "4h Qs 9c", bet)
        send_outbox(casino)
    wallet.ledger.refusing.clear()

    page = office("operator")
    page.get_by_role("link", name="2 parked transfers").click()
    rows(page, "Parked").filter(has_text="6.00 EUR").get_by_role("button", name="Retry").click()
    expect(dialog(page)).to_contain_text("Payout of 6.00 EUR")
    press(page, "Retry the transfer")
    expect(rows(page, "Pending")).to_contain_text(["6.00 EUR"])
    visit(page, "today")
    expect(region(page, "Needs attention")).to_contain_text("1 parked transfer")
    expect(region(page, "Needs attention")).not_to_contain_text("pending")
    page.clock.fast_forward("01:01")
    page.get_by_role("link", name="pending transfer").click()
    send_outbox(casino)
    assert wallet.ledger.cents("ann") == 10_000 - 400 + 600

    press(page, "Settle…")
    expect(dialog(page)).to_contain_text("Payout of 2.00 EUR")
    page.get_by_label("How it was dealt with").fill("Paid by bank transfer.")
    press(page, "Mark as settled")
    expect(region(page, "Parked")).to_contain_text("None.")
    visit(page, "activity")
    expect(page.locator("tbody tr").first).to_contain_text(
        "Settled a transferPayout of 2.00 EUR: Paid by bank transfer."
    )

    visit(page, "rounds/main/1/corrections?cards=4h,Qs,2c")
    expect(region(page, "Payouts")).to_contain_text("which an adjustment does not reach")
    expect(region(page, "Payouts").get_by_role("button")).to_have_count(0)


def test_a_players_page_tells_the_operators_wallet_from_redfelts_own(casino, wallet, office):
    open_table(casino, dealing="croupier")
    hand(casino, seated(casino, wallet, "ann"), "5c 6d")

    page = office("operator", "players/ann")
    press(page, "Adjust…")
    dialog(page).get_by_label("Amount").fill("1.00")
    dialog(page).get_by_label("Reason").fill("Goodwill.")
    press(page, "Review…")
    expect(dialog(page)).to_contain_text("Pay ann 1.00 EUR?")
    expect(dialog(page)).to_contain_text("does not reach the operator's")
    expect(rows(page, "Ledger")).to_contain_text(
        ["To the operator's wallet", "From the operator's wallet"]
    )
