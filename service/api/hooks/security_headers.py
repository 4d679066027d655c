"""What every answer tells a browser. A route's own value for any of these stands."""

import flask

from service.house import House

_NEVER = "base-uri 'none'; frame-ancestors 'none'"
POLICY = f"default-src 'none'; form-action 'none'; {_NEVER}"
# A page may use this server's own files and API, and nothing inline.
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    f"font-src 'self'; connect-src 'self'; form-action 'self'; {_NEVER}"
)
HEADERS = (
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
    ("Referrer-Policy", "no-referrer"),
)


def install(app: flask.Flask, house: House) -> None:
    app.after_request(_protect)


def _protect(response: flask.Response) -> flask.Response:
    # A 304 replaces the stored page's headers, so it needs the page's policy too.
    policy = PAGE_POLICY if response.mimetype == "text/html" else POLICY
    given = {name.lower() for name, _ in response.headers}
    for name, value in (("Content-Security-Policy", policy), *HEADERS):
        if name.lower() not in given:
            response.headers.add(name, value)
    return response
