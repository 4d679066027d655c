import csv
import hashlib
import io
from html.parser import HTMLParser

import pytest

from events.files import Files
from service.reports.formats import as_html
from service.reports.formats.as_csv import cell
from tests.service.reports.kit import download, made, void

TEXT = '</td><script>alert("é, 日本")</script>'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.text += text


@pytest.fixture
def report(casino):
    casino.table()
    void(casino, TEXT)
    return made(casino, "significant_events")


def test_users_text_stays_text_in_every_format(casino, report):
    assert report["result"]["events"][-2]["detail"].endswith(TEXT)
    saved = download(casino, report["id"], "csv").data.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(saved), strict=True))
    assert (rows[0]["section"], rows[0]["position"]) == ("report", str(report["position"]))
    assert rows[-2]["detail"].endswith(TEXT)
    page = Page(download(casino, report["id"], "html").text)
    assert TEXT in page.text
    assert "svg" in page.tags
    assert not page.tags & {"script", "link", "img"}
    assert not page.attributes & {"src", "href"}


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("a;+1\n=2", "a;'+1\n'=2"),
        ("a = b", "a = b"),
        (-5, "-5"),
        (True, "true"),
    ],
)
def test_no_csv_cell_is_a_formula(value, written):
    assert cell(value) == written


def test_each_file_has_the_digest_that_the_log_records(casino, report):
    assert set(report["digests"]) == {"json", "csv", "html"}
    for format, digest in report["digests"].items():
        saved = download(casino, report["id"], format).data
        if format == "json":
            saved = saved.partition(b'"result":')[2][:-1]
        assert hashlib.sha256(saved).hexdigest() == digest


def test_a_changed_file_is_not_served(casino, report):
    files = Files(casino.house.store)
    for name in files.names():
        files.write(name, [b"{}"])
    assert casino.auditor.refused("GET", f"/v1/reports/{report['id']}") == (503, "unavailable")


def test_a_page_says_when_it_leaves_rows_out(casino, report, monkeypatch):
    monkeypatch.setattr(as_html, "MAX_ROWS", 2)
    id = made(casino, "significant_events")["id"]
    assert "the first 2 of 4 rows" in download(casino, id, "html").text
