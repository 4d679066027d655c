import pytest

from service.reconcile.errors import Unreadable
from tests.service.reconcile.kit import HEAD, read


@pytest.mark.parametrize(
    "encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("amount", ["€1234.50", "1\u00a0234.50 €", "1\u2019234.50"])
def test_a_file_of_one_row_is_read_as_it_was_written(encoding, amount):
    saved = f"{HEAD}1,Zoë,deposit,EUR,{amount}".encode(encoding)
    assert read(saved) == read(saved, encoding=encoding) == [("1", "Zoë", "deposit", "EUR", 123450)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("title", ["Payments", "Übersicht"])
def test_a_euro_sign_is_read_though_it_comes_late(title, encoding):
    saved = f"{title}\n{HEAD}" + "\n" * 300_000 + "1,ann,deposit,EUR,€5"
    assert read(saved.encode(encoding)) == [("1", "ann", "deposit", "EUR", 500)]


def test_a_file_that_is_not_text_asks_for_its_encoding():
    with pytest.raises(Unreadable, match="Give the --encoding"):
        read(bytes(range(256)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_of_wide_characters_is_read(encoding):
    saved = "x" + "🂡" * 20_000 + f"\n{HEAD}1,Zoë,deposit,EUR,€5"
    assert read(saved.encode(encoding)) == [("1", "Zoë", "deposit", "EUR", 500)]


def test_a_note_in_another_code_page_does_not_stop_the_file():
    saved = "reference,player,type,currency,amount,note\n1,ann,deposit,EUR,5,Müller"
    assert read(saved.encode("cp850")) == [("1", "ann", "deposit", "EUR", 500)]


def test_utf_16_can_be_named_for_a_file_without_a_bom():
    assert len(read(f"{HEAD}1,ann,deposit,EUR,5".encode("utf-16-le"), encoding="utf-16")) == 1


def test_headings_in_another_encoding_are_read_once_it_is_named():
    saved = (HEAD.replace("amount", "金额") + "1,ann,deposit,EUR,5").encode("gbk")
    with pytest.raises(Unreadable, match="give its --encoding"):
        read(saved, map=["amount=金额"])
    assert read(saved, map=["amount=金额"], encoding="gbk") == [("1", "ann", "deposit", "EUR", 500)]


def test_bytes_that_are_not_in_the_named_encoding_name_their_line():
    with pytest.raises(Unreadable, match=r"Line 3: .*--encoding"):
        read(f"{HEAD}\n1,Zoë,deposit,EUR,5".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("padding", [1, 70])
def test_a_small_file_may_end_in_ctrl_z(encoding, padding):
    saved = f"{HEAD}1,ann,deposit,EUR,5\r\n" + "\x1a" * padding
    assert read(saved.encode(encoding)) == [("1", "ann", "deposit", "EUR", 500)]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
@pytest.mark.parametrize("saved", [bytes(range(256)), f"{HEAD}1,ann,deposit,EUR,5".encode()])
def test_a_file_that_is_not_in_the_wide_encoding_named_says_so(saved, encoding):
    with pytest.raises(Unreadable, match=f"not look like {encoding}.* {encoding}-le or"):
        read(saved, encoding=encoding)


@pytest.mark.parametrize("encoding", [None, "utf-16", "utf-32"])
def test_an_empty_file_is_called_empty_in_any_encoding(encoding):
    with pytest.raises(Unreadable, match="The file is empty"):
        read(b"", encoding=encoding)
