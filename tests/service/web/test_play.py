"""/play in Chromium, against `redfelt up --demo`."""

import base64
import hashlib
import itertools
import json
import re
from pathlib import Path

import pytest

from tests.browser import PHONE, browser, expect, pages
from tests.running import Up
from tests.service.web.floor import Floor

__all__ = ["browser", "pages"]  # fixtures

MARKUP = "<img src=x onerror=alert(1)>"
SHUFFLES = Path(__file__).parents[2] / "vectors" / "shuffle.json"


@pytest.fixture(scope="module")
def floor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play") / "casino"
    with Up(folder, "--demo", REDFELT_DEMO_PACE_MS="0") as up:
        yield Floor(up)


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def prompt(page):
    return page.locator(".prompt")


def history(page):
    return page.locator(".rounds button")


def stand_until_it_ends(*players):
    """The shuffle decides whether there is anything to answer."""
    for page in players:
        button(page, "Stand").or_(history(page)).first.wait_for()
        if button(page, "Stand").count():
            button(page, "Stand").click()
    for page in players:
        expect(history(page)).to_have_count(1)


def check(page):
    """The verdict on the newest round, and each line's status."""
    history(page).first.click()
    button(page, "Check this round").click()
    verdict = page.locator(".proof h3").inner_text()
    lines = [line.get_attribute("class") for line in page.locator(".proof li").all()]
    page.keyboard.press("Escape")
    return verdict, lines


def claims(receipt):
    return json.loads(base64.urlsafe_b64decode(receipt["jws"].split(".")[1] + "=="))


PROVED = ("This round checks out.", ["passed"] * 4)


def test_two_players_finish_a_red_dog_round_and_a_name_stays_text(floor, pages):
    table = floor.table()
    ann = pages(floor.link(table))
    bob = pages(floor.link(table, MARKUP, stack=5000), **PHONE)
    button(ann, "Sit down").click()
    ann.get_by_label("Buy-in amount").fill("50")
    button(ann, "Buy in").click()
    assert "token" not in ann.url
    ann.get_by_label("Bet amount").fill("2.50")
    button(bob, "Bet").click()
    expect(ann.locator(".talk")).to_contain_text(f"{MARKUP}\u2069 bet 10.00")
    button(ann, "Bet").click()  # Bob's bet has not wiped what she typed
    stand_until_it_ends(ann, bob)

    record = floor.view(table)["last_round"]
    assert [result["bet"] for result in record["results"]] == [1000, 250]
    assert len(set(record["client_seeds"])) == 2
    assert check(ann) == check(bob) == PROVED
    assert bob.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    history(ann).click()
    ann.get_by_text("Dispute this round").click()
    expect(ann.locator("dialog td").first).to_have_text(MARKUP)
    assert ann.locator("img[src=x]").count() == 0
    ann.get_by_label("What went wrong?").fill("I meant to raise.")
    button(ann, "Open a dispute").click()
    expect(ann.locator("dialog")).to_contain_text("is open")
    assert floor.call("GET", "/v1/disputes")["items"][0]["complaint"] == "I meant to raise."

    with ann.expect_download() as saved:
        button(ann, "Save receipt").click()
    receipt = floor.call("GET", f"/v1/tables/{table}/rounds/1/receipt?seat=2")
    assert claims(json.loads(saved.value.path().read_text())) == claims(receipt)

    button(ann, "Close").click()
    dispute = floor.call("GET", "/v1/disputes")["items"][0]["id"]
    resolution = {"outcome": "upheld", "reason": MARKUP, "award": 125}
    floor.call("POST", f"/v1/disputes/{dispute}/resolution", resolution)
    button(ann, "Disputes").click()
    expect(ann.locator(".disputes")).to_contain_text(f"answered: {MARKUP}1.25 EUR was paid")

    button(ann, "Close").click()
    button(ann, "Cash out").click()
    left = 10_000 - 250 + record["results"][1]["returned"] + 125
    expect(ann.locator(".cashier dd").first).to_have_text(f"{left // 100}.{left % 100:02} EUR")
    ann.goto(floor.link(table, "Cy", stack=5000))  # Ann's seat, but not her result
    expect(ann.locator(".you .name")).to_have_text("Cy")
    assert prompt(ann).inner_text() == "Place your bet."


def tamper(page, table, change):
    """Changes the first round's record on its way to the page."""

    def answer(route):
        record = route.fetch().json()
        route.fulfill(json=record | change(record))

    page.unroute_all()
    page.route(f"**/v1/tables/{table}/rounds/1", answer)


def test_a_tampered_record_does_not_check_out(floor, pages):
    table = floor.table()
    page = pages(floor.link(table, stack=5000))
    button(page, "Bet").click()
    stand_until_it_ends(page)
    seed = "00" * 32
    resealed = {"server_seed": seed, "commitment": hashlib.sha256(bytes(32)).hexdigest()}
    changes = [
        (lambda record: resealed, 0),  # agrees with itself, but not with what the browser saw
        (lambda record: {"server_seed": seed}, 1),
        (lambda record: {"client_seeds": ["chosen-by-the-house"]}, 2),
        (lambda record: {"cards": ["2c" if record["cards"][0] == "As" else "As", "7d"]}, 3),
    ]
    for change, line in changes:
        tamper(page, table, change)
        verdict, lines = check(page)
        assert (verdict, lines.index("failed")) == ("This round does not check out.", line)


def test_two_players_finish_a_red_carpet_match(floor, pages):
    table = floor.table("red_carpet", target_score=1, bidding_points=1, first_dealer=1)
    players = ann, bob = [
        pages(floor.link(table, "Ann", stack=5000)),
        pages(floor.link(table, "Bob", stack=5000), **PHONE),
    ]
    expect(ann.locator("aside")).to_contain_text("Mike Church")
    for page in players:
        button(page, "Bet 1.00").click()
    for hand in itertools.count(1):  # a tie plays another hand
        first, second = players if hand % 2 else players[::-1]
        button(first, "Bid 1").click()
        button(second, "Bid 1").click()
        expect(ann.locator(".hand button")).to_have_count(8)
        expect(bob.locator(".held .back")).to_have_count(6)
        for card in bob.locator(".hand button").all()[:4]:
            card.tap(position={"x": 10, "y": 30})
        button(bob, "Show cards").click()
        expect(prompt(bob)).to_have_text("Waiting for the others.")
        button(ann, "Pick the best").click()
        expect(prompt(ann)).to_contain_text("4 chosen")
        button(ann, "Show cards").click()
        expect(ann.locator(".hand button")).to_have_count(0)
        if record := floor.view(table)["last_round"]:
            break

    for page, result in zip(players, record["results"], strict=True):
        won = "won" if result["outcome"] == "win" else "lost"
        expect(prompt(page)).to_contain_text(f"You {won} 1.00 EUR.")
    assert check(ann) == PROVED

    def swap_hands(record):
        one, two = record["hands"][0]["shown"]
        return {"hands": [record["hands"][0] | {"shown": [one | {"cards": two["cards"]}, two]}]}

    tamper(ann, table, swap_hands)
    assert check(ann) == ("This round does not check out.", ["passed"] * 3 + ["failed"])


def tab_to(page, name):
    for _ in range(30):
        if page.evaluate("(e = document.activeElement).ariaLabel ?? e.innerText") == name:
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}.")


def test_a_round_is_played_by_keyboard_alone_on_a_clock_that_is_wrong(floor, pages):
    table = floor.table(dealing="croupier", decision_ms=90_000)
    page = pages()
    page.add_init_script("const now = Date.now; Date.now = () => now() + 3_600_000")
    page.goto(floor.link(table))
    keys = page.keyboard
    button(page, "Sit down").wait_for()
    tab_to(page, "Sit down")
    keys.press("Enter")
    expect(page.get_by_label("Buy-in amount")).to_be_focused()
    keys.type("1,000\n")
    expect(page.locator("dialog .alert")).to_have_text("Enter a number from 0.01 to 100.00.")
    keys.press("ControlOrMeta+a")
    keys.type("60\n")
    expect(page.locator("dialog")).to_have_count(0)
    tab_to(page, "Bet amount")
    keys.press("ArrowUp")
    keys.press("Enter")
    expect(prompt(page)).to_have_text("Waiting for the croupier.")
    floor.deal(table, "4h Qs")
    expect(prompt(page)).to_have_text("Spread 7. Raise or stand?")
    expect(page.locator("[aria-live]")).to_have_text("Dealt: queen of spades.")
    assert 0 < int(page.get_by_role("timer").inner_text()) <= 91
    tab_to(page, "Raise")
    keys.press("Enter")
    expect(prompt(page)).to_have_text("Waiting for the croupier.")
    floor.deal(table, "9c")
    expect(prompt(page)).to_have_text("You won 40.00 EUR. Place your bet.")


def test_a_top_up_whose_answer_is_lost_is_made_once(floor, pages):
    table = floor.table()
    page = pages(floor.link(table, stack=1000))
    page.route("**/buy-ins", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Top up").click()
    page.get_by_label("Buy-in amount").fill("5")
    button(page, "Buy in").click()
    expect(page.locator("dialog")).to_have_count(0)
    assert floor.view(table)["seats"][0]["stack"] == 1500

    floor.call("DELETE", f"/v1/players/{floor.view(table)['seats'][0]['player']}/sessions")
    expect(page.get_by_text("Your session has ended.")).to_be_visible()


def test_a_player_limits_their_losses_and_then_excludes_themselves(floor, pages):
    table = floor.table()
    page = pages(floor.link(table, stack=1000), **PHONE)
    dialog = page.locator("dialog")
    button(page, "Limits").click()
    for typed, said in [
        ("1,000", "Write a limit like 50.00"),
        ("25", "15.00 EUR of 25.00 EUR left."),
        ("", "15.00 EUR of 25.00 EUR left. Ends on"),
    ]:
        page.get_by_label("Daily").fill(typed)
        button(page, "Save limits").click()
        expect(dialog).to_contain_text(said)
    button(page, "Close").click()
    button(page, "Top up").click()
    expect(dialog).to_contain_text("Your loss limit leaves 15.00 EUR.")
    expect(page.get_by_label("Buy-in amount")).to_have_value("15.00")
    button(page, "Close").click()

    button(page, "Limits").click()
    page.get_by_label("Length of the exclusion").select_option("For good")
    button(page, "Exclude me").click()
    expect(dialog).to_contain_text("Tick the box")
    page.get_by_role("checkbox").check()
    button(page, "Exclude me").click()
    expect(dialog).to_contain_text("You are excluded from play for good.")
    assert floor.view(table)["seats"] == []
    button(page, "Close").click()
    button(page, "Sit down").click()
    expect(dialog).to_contain_text("You are excluded from play for good.")


def test_a_reset_is_drawn_though_its_version_is_lower(floor, pages):
    table, page = floor.table(), pages()
    page.add_init_script(
        "EventSource = class extends EventSource { constructor(u) { window.source = super(u) } }"
    )
    page.goto(floor.link(table, stack=1000))
    expect(page.locator(".connection")).to_have_text("Live")
    update = {"version": 1, "events": [], "reset": True}
    update["table"] = floor.call("GET", f"/v1/tables/{table}?version=1")
    shown = page.evaluate(
        "(data) => (source.onmessage({ data }), document.querySelector('.prompt').textContent)",
        json.dumps(update),
    )
    assert shown == "You are watching."


def test_an_answer_times_out_on_silence_and_not_on_its_length(floor, pages):
    page = pages(floor.up.url)
    page.clock.install()
    page.evaluate(
        """async () => {
          const { Api } = await import("/assets/shared/api.js");
          window.fetch = async (url, { signal }) => new Response(new ReadableStream({
            start(body) {
              signal.onabort = () => body.error(signal.reason);
              const send = () => body.enqueue(new Uint8Array(1));
              for (const ms of [6000, 12_000, 18_000]) setTimeout(send, ms);
              if (url === "/slow") setTimeout(() => body.close(), 19_000);
            },
          }));
          const get = (url) => new Api().request("GET", url, { blob: true, retryForMs: 0 })
            .then((file) => file.size, (problem) => problem.code);
          window.outcomes = Promise.all([get("/slow"), get("/stalled")]);
        }"""
    )
    page.clock.run_for(30_000)
    assert page.evaluate("outcomes") == [3, "unreachable"]


def test_one_click_seats_a_visitor_with_chips_and_bots(floor, pages):
    assert f"Play at {floor.up.url}/play" in floor.up.output.read_text()
    page = pages(floor.up.url)
    button(page, "Play Red Dog").click()
    expect(page.locator(".seat .name")).to_have_count(4)
    button(page, "Bet").click()
    stand_until_it_ends(page)
    assert len(floor.view("parlour")["last_round"]["results"]) == 4

    page.get_by_role("link", name="Redfelt lobby").click()
    expect(page.get_by_role("link", name=re.compile("parlour.*Your seat"))).to_be_visible()
    button(page, "Sign out").click()
    button(page, "Play Red Carpet").click()
    button(page, "Bet 100").click()
    expect(prompt(page)).to_contain_text("Your bid")


def test_the_browser_shuffles_as_the_vectors_say(floor, pages):
    vectors = json.loads(SHUFFLES.read_text())
    shuffled = pages(floor.up.url).evaluate(
        """async (vectors) => {
          const { draws, pack } = await import("/assets/play/shuffle.js");
          return Promise.all(vectors.map((v) =>
            draws(v.server_seed, v.round_id, v.hand, v.client_seeds)
              .shuffle(v.game === "red_dog" ? pack("23456789TJQKA", v.decks) : pack("789TJQKA"), 32)
          ));
        }""",
        vectors,
    )
    assert shuffled == [vector["top_cards"].split() for vector in vectors]


def test_a_round_survives_a_reload_and_a_restart(floor, pages):
    table = floor.table(dealing="croupier")
    page = pages(floor.link(table, stack=5000))
    button(page, "Bet").click()
    expect(prompt(page)).to_have_text("Waiting for the croupier.")
    floor.deal(table, "4h Qs")
    page.reload()
    expect(page.get_by_role("img", name="queen of spades")).to_be_visible()
    expect(page.locator(".connection")).to_have_text("Live")

    floor.up.kill()
    expect(page.locator(".connection")).to_have_text("Reconnecting…")
    button(page, "Raise").click()  # it is repeated until the server is back
    floor.up.start()
    expect(prompt(page)).to_have_text("Waiting for the croupier.")
    floor.deal(table, "9c")
    expect(prompt(page)).to_have_text("You won 20.00 EUR. Place your bet.")
    expect(page.locator(".connection")).to_have_text("Live")
