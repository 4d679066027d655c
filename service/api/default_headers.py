"""What every answer tells a browser. A route's own value for any of these stands."""

_NEVER = "base-uri 'none'; frame-ancestors 'none'"
POLICY = f"default-src 'none'; form-action 'none'; {_NEVER}"
# A page may use this server's own files and API, and nothing inline.
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    f"font-src 'self'; connect-src 'self'; form-action 'self'; {_NEVER}"
)
HEADERS = (
    ("Cache-Control", "no-store"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
    ("Referrer-Policy", "no-referrer"),
)

Headers = list[tuple[str, str]]


def with_defaults(status: str, headers: Headers) -> Headers:
    given = {name.lower(): value for name, value in headers}
    # A 304 has no type, and replaces a stored page's headers, so it needs the page's policy too.
    is_page = given.get("content-type", "").startswith("text/html") or status.startswith("304")
    defaults = (*HEADERS, ("Content-Security-Policy", PAGE_POLICY if is_page else POLICY))
    return headers + [pair for pair in defaults if pair[0].lower() not in given]
