import tracemalloc

import pytest

from service.reconcile.errors import Unreadable
from tests.service.reconcile.kit import HEAD, read, statement_of

CLEAN = HEAD + "007,ann,deposit,EUR,1234.50\nw-1,bob,withdrawal,JPY,500\n"
MEANT = [("007", "ann", "deposit", "EUR", 123450), ("w-1", "bob", "withdrawal", "JPY", 500)]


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
    assert read(saved, map=["currency=währung"]) == MEANT


@pytest.mark.parametrize(
    "text",
    [
        *("1234.5", "1234,50", "1,234.50", "1.234,50", "1\u00a0234,50", "1'234.50", "1234.5000"),
        *("€1,234.50", "1234,50 EUR", "-1234.50", "(1,234.50)", "\u22121234.50", "1234.50-"),
        *("1,234.50 DR", "1234.50Cr", "1.2345e+03", "1,2345E3"),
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
    assert amounts("1.234", currency="KWD", decimal="point") == [1234]
    assert amounts("1.234", currency="KWD", decimal="comma") == [1_234_000]
    assert amounts("1.234", "2,50") == [123400, 250]
    assert amounts("1,234", "250", units="minor") == [1234, 250]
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
        ("r,ann,fee,EUR,5", "neither deposit nor withdrawal.*--type 'fee=deposit'"),
        ("r,ann,deposit,EUR,5 DR", "reversal.*--type VALUE=signed"),
        ("r,ann,withdrawal,EUR,-5 CR", "not a number"),
        ("r,ann,deposit,EUR,1.23E+15", "may have lost digits"),
        ("r,ann,deposit,EUR,1e-05", "fraction of a minor unit"),
        ("r,,deposit,EUR,5", "player is empty.*--map player="),
        ("r,ann,deposit,,5", "currency is empty.*--currency"),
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
        (b"PK\x03\x04", "save the list as CSV"),
        (b"%PDF-1.7", "This is a PDF"),
        (CLEAN.replace("reference", "id"), "Line 1: .*--map reference=HEADING.*has 'id', 'pl"),
        (CLEAN.replace("amount", "gross"), "--map amount=HEADING, or two with --map credit="),
        (CLEAN.replace("currency", "ccy"), "--map currency=HEADING, or give --currency"),
        (CLEAN.replace("type", "kind"), "no amount is negative.*--map type=HEADING"),
        ("a1,ann,deposit,EUR,5\n" + CLEAN, "Line 1: This movement is above the headings"),
        ("reference,type,currency,amount\na1,deposit,EUR,5\n" + CLEAN, "Line 1: Another table"),
        (CLEAN + "x" * 2**21, "Line 4: The row is over"),
        (CLEAN + f'"\n{"a" * 1000}",' * 1100, "Line 4: The row is over"),
        (CLEAN.replace("amount", "amount,Amount"), "Line 1: Two columns"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_file_that_is_no_such_list_says_so(saved, cause):
    with pytest.raises(Unreadable, match=cause):
        read(saved)


def test_a_small_amount_with_an_exponent_is_exact():
    assert amounts("1.5e-05", "1e-08", currency="BTC") == [1500, 1]


def test_a_currency_without_decimals_has_only_thousands():
    assert amounts("15,000", "15.000", "15000.0", currency="JPY") == [15000, 15, 15000]
    assert amounts("15,000", "15.000", currency="JPY") == [15000, 15000]


@pytest.mark.parametrize(
    ("currency", "texts"),
    [
        ("PLN", ["12,00 zł", "12 ZŁ"]),
        ("DKK", ["kr. 12,00", "12,00 kr.", "12 kr"]),
        ("CAD", ["$12", "CA$12", "C$12"]),
        ("USD", ["$12", "US$12", "USD12.00"]),
        ("INR", ["₹12.00", "Rs. 12"]),
        ("EGP", ["£12", "E£12"]),
    ],
)
def test_a_currency_is_read_with_any_of_its_symbols(currency, texts):
    assert set(amounts(*texts, currency=currency)) == {1200}


@pytest.mark.parametrize(
    ("currency", "text"),
    [("CAD", "₹1"), ("CAD", "R$1"), ("CAD", "₽1"), ("PLN", "1 kr"), ("INR", "$1"), ("BTC", "€1")],
)
def test_another_currencys_symbol_is_refused(currency, text):
    with pytest.raises(Unreadable, match=f"Line 2: .* is not a number of {currency}"):
        amounts(text, currency=currency)


def test_yen_are_read_with_their_character():
    assert amounts("1,200円", currency="JPY") == [1200]


def test_a_point_after_a_code_starts_the_decimals():
    assert amounts("EUR.50") == [50]


@pytest.mark.parametrize(
    "note",
    [
        *("----------", "-,-,-,-,-", "共2笔记录", "已收入:2笔,52.00元", "Fin du relevé"),
        *("合计,,,EUR,1734.50", "Итого,,,,1734.50", ",,,,1734.50", "Total,,deposit,EUR,5"),
        *("# exported,2026-01-05", "```", "#v2", "Total(2),,,,1734.50"),
    ],
)
def test_a_note_in_any_language_is_skipped_and_its_line_is_reported(note):
    statement, rows = statement_of(f"{CLEAN}{note}\n")
    assert (len(rows), statement.skipped) == (2, [4])


@pytest.mark.parametrize(
    "row",
    [
        *("#17,,deposit,EUR,5", "Total-7,,deposit,EUR,5", ",,deposit,EUR,5", ",ann,,EUR,5"),
        *("psp-9,,,EUR,5", "psp-9,an", "abc,ann,,EUR,5", "a b|ann|deposit|EUR|5"),
    ],
)
def test_a_damaged_movement_is_never_skipped_as_a_note(row):
    with pytest.raises(Unreadable, match=r"Line 4: The \w+ is empty"):
        read(f"{CLEAN}{row}\n")


@pytest.mark.parametrize(
    "first", ["2026-01-05", "05.01.2026", "2026-01-05 09:30", "5 Jan 2026", "#1001", "user-7"]
)
def test_a_payment_that_lacks_its_reference_is_not_taken_for_a_total(first):
    saved = f"first,reference,currency,amount\n,a1,EUR,-5\nSaldo,,EUR,1 234 567\n{first},,EUR,5"
    with pytest.raises(Unreadable, match="Line 4: The reference is empty"):
        read(saved)


def test_a_name_that_starts_like_a_total_hides_no_movement():
    saved = "name,reference,type,currency,amount\nTotal Gaming,abc,deposit,EUR,5\n"
    assert read(saved) == [("abc", "", "deposit", "EUR", 500)]
    with pytest.raises(Unreadable, match="Line 3: The currency is empty"):
        read(saved + "Total Gaming,a1,deposit,,5")


def test_a_summary_with_headings_of_its_own_is_reported_as_skipped():
    statement, rows = statement_of("January\nreference,currency,amount\nbatch-1,EUR,5\n" + CLEAN)
    assert (len(rows), statement.skipped) == (2, [2, 3])


def test_blank_lines_are_counted_and_not_kept():
    saved = (HEAD + "\n" * 4_000_000 + "r,ann,deposit,EUR,5").encode()
    tracemalloc.start()
    try:
        _, (row,) = statement_of(saved, encoding="utf-8")  # detection would hold the bytes
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (row.line, peak < 2**21) == (4_000_002, True)
