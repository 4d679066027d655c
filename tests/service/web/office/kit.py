"""/office on a casino in this process. Import `browser`, `pages`, `tab` and `office` together."""

import pytest

from tests.browser import expect, watched_page
from tests.contract.serving import served

MARKUP = "<img src=x onerror=alert(1)>"
HOUR_MS = 3_600_000
SLOW = {"betting_ms": HOUR_MS, "decision_ms": HOUR_MS}
# The header lists some 400, which axe-core and every locator would walk through each time.
_FEW_ZONES = "Intl.supportedValuesOf = () => ['Asia/Tokyo', 'Europe/Paris']"
_SIGN_OUT = """async () => {
    const signOut = document.querySelector(".account button");
    signOut?.click();
    (await import("/assets/office/zones.js")).prefer("UTC");
    localStorage.clear();
    return signOut !== null;
}"""


class Tab:
    """A page and a server that a module's tests take turns at, each with a casino of its own.

    A new page that loads and compiles every file would cost more than most of the tests do.
    """

    def __init__(self, page):
        self.page, self.app = page, None

    def __call__(self, environ, start_response):
        def start_cached(status, headers, error=None):
            others = [(name, value) for name, value in headers if name != "Cache-Control"]
            return start_response(status, [*others, ("Cache-Control", "max-age=3600")], error)

        is_asset = environ["PATH_INFO"].startswith("/assets/")
        return self.app(environ, start_cached if is_asset else start_response)

    def clear(self):
        """Signs out, which is all that separates two people at one desk, or else leaves."""
        self.page.unroute_all(behavior="ignoreErrors")
        if self.page.url != "about:blank" and not self.page.evaluate(_SIGN_OUT):
            self.page.goto("about:blank")


@pytest.fixture(scope="module")
def tab(browser):
    with (
        watched_page(browser, reduced_motion="reduce") as page,
        served(tab := Tab(page)) as tab.url,
    ):
        page.clock.install()
        page.add_init_script(_FEW_ZONES)
        yield tab


@pytest.fixture
def office(casino, tab, pages):
    """`office(role, fragment)` signs in on the shared tab. With options, it opens another."""
    tab.app = casino.app

    def open_office(role, fragment="", **options):
        page = pages(**options) if options else tab.page
        page.clock.set_system_time(casino.clock.now / 1000)
        page.goto(f"{tab.url}/office#/{fragment}")
        if role:
            sign_in(page, getattr(casino, role).token)
            expect(page.locator(".sign-in")).to_have_count(0)
        return page

    yield open_office
    tab.clear()


def visit(page, fragment):
    """Returns when the view before has gone."""
    page.evaluate(
        """(fragment) => new Promise((resolve) => {
            addEventListener("hashchange", resolve, { once: true });
            location.hash = `#/${fragment}`;
        })""",
        fragment,
    )


def dialog(page):
    """The one on top."""
    return page.locator("dialog[open]").last


def notices(page):
    return page.get_by_role("status", name="Notices")


def rows(page, name):
    return region(page, name).locator("tbody tr")


def error_beside(page, label):
    return page.locator(".field").filter(has=page.get_by_label(label)).get_by_role("alert")


def sign_in(page, key):
    page.get_by_label("Staff key").fill(key)
    page.get_by_role("button", name="Sign in").click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path().read_text("utf-8-sig")
