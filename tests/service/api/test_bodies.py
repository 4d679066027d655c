"""The body parser and the strict fields."""

import pytest

PATH = "/v1/players/ann/deposits"
GOOD = '{"reference": "a", "currency": "EUR", "amount": 5}'


def deposit(casino, body, content_type="application/json"):
    return casino.operator.send("POST", PATH, data=body, content_type=content_type)


BAD = {
    "cut off": (GOOD[:-1], 400, "line 1, column"),
    "followed by more": (GOOD + GOOD, 400, "Extra data"),
    "too large": (GOOD.ljust(65_537), 413, "64 KiB"),
    "5,000 deep": ("[" * 5000 + "]" * 5000, 400, "16 deep"),
    "17 deep": ('{"a":' * 17 + "1" + "}" * 17, 400, "16 deep"),
    "16 deep": ('{"a":' * 16 + "1" + "}" * 16, 422, "required"),
    "5,000 digits": (GOOD.replace("5", "9" * 5000), 400, "40 digits"),
    "a key twice": (GOOD.replace("}", ', "amount": 6}'), 400, '"amount" is given twice'),
    "half a pair": (GOOD.replace('"a"', r'"\ud800"'), 400, "surrogate"),
    "half a pair twice": (r'{"\ud800": 1, "\ud800": 2}', 400, "twice"),
    "not a number": (GOOD.replace("5", "NaN"), 400, "NaN"),
    "Latin-1": (GOOD.replace('"a"', '"é"').encode("latin-1"), 400, "UTF-8"),
    "a list": ("[]", 422, "JSON object"),
    "a final newline": (GOOD.replace('"a"', r'"a\n"'), 422, "reference: "),
    "a number as text": (GOOD.replace("5", '"1_0"'), 422, "amount: "),
    "a fraction": (GOOD.replace("5", "1.9"), 422, "amount: "),
    "too much": (GOOD.replace("5", str(10**12 + 1)), 422, "amount: "),
    "an unknown field": (GOOD.replace("}", ', "amuont": 6}'), 422, "amuont: "),
    "an unknown currency": (GOOD.replace("EUR", "ZZZ"), 422, "ZZZ"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_body_is_a_problem_that_names_the_cause_and_appends_nothing(casino, name):
    body, status, cause = BAD[name]
    answer = deposit(casino, body)
    assert (answer.status_code, answer.mimetype) == (status, "application/problem+json")
    assert cause in answer.json["detail"]
    assert casino.house.log.head("player/ann") == ""


def test_a_body_reads_the_same_however_it_was_saved(casino):
    saved = [GOOD.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")]
    saved += [GOOD.replace(" ", "\r\n\t"), GOOD.ljust(65_536)]
    assert [deposit(casino, body).status_code for body in saved] == [201, 200, 200, 200, 200]


def test_a_form_is_told_which_type_to_send(casino):
    assert deposit(casino, GOOD, "application/x-www-form-urlencoded").status_code == 415


def test_brackets_in_text_are_not_nesting(casino):
    casino.table()
    ann = casino.player("ann", name='\\"' + "[" * 30)
    assert ann.buy_in(1)["table"]["seats"][0]["name"] == '\\"' + "[" * 30


@pytest.mark.parametrize("name", ["", " ", "a\nb", "\x1b[2J", "\u202eAnn", "x" * 41])
def test_a_nickname_that_could_disguise_itself_is_refused(casino, name):
    assert casino.operator.refused("POST", "/v1/players/ann/sessions", {"name": name})[0] == 422


def test_a_bad_setting_is_pointed_at(casino):
    for settings, pointer in [
        ({"decks": 9}, "/settings/decks"),
        ({"min_bet": 5, "max_bet": 4}, "/settings/min_bet"),
        ({"stake": 5}, "/settings/stake"),
        ([], "/settings"),
    ]:
        body = {"id": "main", "game": "red_dog", "currency": "EUR", "settings": settings}
        answer = casino.operator.send("POST", "/v1/tables", body)
        assert (answer.status_code, answer.json["errors"][0]["pointer"]) == (422, pointer)
