import msgspec

from casino.postings import Posting, change, move


def test_a_posting_is_stored_as_from_to_amount_and_currency():
    stored = {"from": "a", "to": "b", "amount": 5, "currency": "EUR"}
    assert msgspec.to_builtins(move("a", "b", 5, "EUR")) == (stored,)


def test_a_negative_move_turns_round():
    assert move("a", "b", -5, "EUR") == (Posting("b", "a", 5, "EUR"),)


def test_moving_nothing_posts_nothing():
    assert move("a", "b", 0, "EUR") == ()


def test_an_account_changes_by_what_came_in_less_what_went_out():
    postings = move("a", "b", 5, "EUR") + move("b", "c", 3, "EUR")
    assert [change(postings, account) for account in "abcd"] == [-5, 2, 3, 0]
