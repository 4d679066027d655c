import pytest

from service.reconcile.sheet import Unreadable
from service.reconcile.statement import Reading, read_statement

DECIMALS = {"EUR": 2, "USD": 2, "JPY": 0, "KWD": 3}
HEAD = "reference,player,type,currency,amount\n"
CLEAN = HEAD + "007,ann,deposit,EUR,1234.50\nw-1,bob,withdrawal,JPY,500\n"
MEANT = [("007", "ann", "deposit", "EUR", 123450), ("w-1", "bob", "withdrawal", "JPY", 500)]


def read(saved, **reading):
    saved = saved.encode() if isinstance(saved, str) else saved
    lines = read_statement(saved, Reading(**reading), DECIMALS).lines
    return [(m.reference, m.player, m.type, m.currency, m.amount) for m in lines]


def amounts(*texts, currency="EUR", **reading):
    rows = "".join(f'r,ann,withdrawal,{currency},"{text}"\n' for text in texts)
    return [movement[-1] for movement in read(HEAD + rows, **reading)]


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-be"),
    "windows": ("Übersicht €\n" + CLEAN).replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace("1234.50", "1.234,50"),
    "titles": 'Payments, "January\n\n,,,,\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "padding": CLEAN.replace(",", " , ").replace("ann", '"ann"'),
    "case": CLEAN.replace(HEAD, HEAD.upper()).replace("deposit,EUR", "Deposit,eur"),
    "more columns": CLEAN.replace("\n", ',"a\nnote"\n'),
    "kept as text": CLEAN.replace("007", '="007"'),
    "two exports": CLEAN.replace("w-1", f"\ufeff{HEAD}w-1"),
    "total": CLEAN + "Total,,,,1734.50\nExported on Monday\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(form):
    assert read(SAVED[form]) == MEANT


def test_other_headings_are_mapped_in_any_case():
    saved = CLEAN.replace("currency", "WÄHRUNG").encode("cp1252")
    assert read(saved, headings={"currency": "währung"}) == MEANT


@pytest.mark.parametrize(
    "text",
    [
        *("1234.5", "1234,50", "1,234.50", "1.234,50", "1\u00a0234,50", "1'234.50", "1234.5000"),
        *("€1,234.50", "1234,50 EUR", "-1234.50", "(1,234.50)", "\u22121234.50", "1234.50-"),
    ],
)
def test_an_amount_is_read_however_it_is_written(text):
    assert amounts(text) == [123450]


def test_amounts_are_exact_beyond_what_a_float_holds():
    assert amounts("90071992547409.93", "0.29") == [9007199254740993, 29]


@pytest.mark.parametrize("text", ["1.234", "1,234"])
def test_an_ambiguous_amount_names_its_line_and_the_option(text):
    with pytest.raises(Unreadable, match=f"Line 3: The amount '{text}' is ambiguous.*--decimal"):
        amounts("5", text)


def test_the_option_or_the_other_amounts_settle_an_ambiguous_one():
    assert amounts("1.234", currency="KWD", mark=".") == [1234]
    assert amounts("1.234", currency="KWD", mark=",") == [1_234_000]
    assert amounts("1.234", "2,50") == [123400, 250]
    assert amounts("1,234", "250", minor_units=True) == [1234, 250]
    with pytest.raises(Unreadable, match="ambiguous"):
        amounts("1.234", "2,50", "2.50")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("r,ann,deposit,EUR,10,50", "more cells than headings"),
        ("r,ann,deposit,EUR,0.125", "fraction of a minor unit"),
        ("r,ann,deposit,EUR,1.2.3", "not a number"),
        ("r,ann,deposit,EUR,NaN", "not a number"),
        ("r,ann,deposit,EUR,$5", "not a number of EUR"),
        ("r,ann,deposit,EUR,-5", "reversal"),
        ("r,ann,deposit,EUR", "amount is empty"),
        ("r,ann,fee,EUR,5", "neither deposit nor withdrawal"),
        ("r,ann,deposit,EURO,5", "neither ISO 4217 nor declared"),
        ("1.23E+15,ann,deposit,EUR,5", "may have lost digits"),
        ('r,"ann,deposit,EUR,5\ns,bob,deposit,EUR,5', "never closed"),
        ("r; ann; deposit; EUR; 5", "player is empty"),
    ],
)
def test_a_row_that_cannot_be_read_names_its_line_and_the_cause(row, cause):
    with pytest.raises(Unreadable, match=f"Line 5: .*{cause}"):
        read(f"January\n{CLEAN}{row}\n")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("", "empty"),
        (b"PK\x03\x04", "Save the list as CSV"),
        (CLEAN.replace("player", "user"), "Line 1: .*--map player=HEADING"),
        (CLEAN.replace("amount", "amount,Amount"), "Line 1: Two columns"),
    ],
)
def test_a_file_that_is_no_such_list_says_so(saved, cause):
    with pytest.raises(Unreadable, match=cause):
        read(saved)
