import pytest

from casino.cards import pack, parse_card, rank


@pytest.mark.parametrize(
    ("text", "card"), [("qs", "Qs"), ("QS", "Qs"), ("10h", "Th"), ("10H", "Th"), ("tD", "Td")]
)
def test_input_takes_any_letter_case_and_10_for_t(text, card):
    assert parse_card(text) == card


def test_every_card_reads_as_itself():
    assert tuple(map(parse_card, pack())) == pack()


@pytest.mark.parametrize(
    "text",
    ["", "Q", "s", "10", "1s", "0s", "11s", "1010s", "Qx", "sQ", "Qss", "Qs\n", " Qs", "Q♠"],
)
def test_what_is_no_card_is_refused_with_the_notation(text):
    with pytest.raises(ValueError, match="then a suit"):
        parse_card(text)


def test_a_letter_that_only_looks_like_a_rank_is_no_card():
    with pytest.raises(ValueError, match="then a suit"):
        parse_card("\N{KELVIN SIGN}s")


def test_ranks_rise_from_two_to_a_high_ace():
    assert [rank(letter + "c") for letter in "23456789TJQKA"] == list(range(2, 15))


def test_the_pack_is_deck_after_deck_suit_after_suit_with_rising_ranks():
    assert len(set(pack())) == 52
    assert pack()[:3] == ("2c", "3c", "4c")
    assert pack()[12::13] == ("Ac", "Ad", "Ah", "As")
    assert pack(3) == pack() * 3
