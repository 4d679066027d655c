"""Who may use a route, and how they prove it."""

from service.api.openapi.refs import Json
from service.api.route import ANYONE, Route

SCHEMES: dict[str, Json] = {
    "bearer": {
        "type": "http",
        "scheme": "bearer",
        "description": "An operator's, auditor's, support or croupier's key, or a player's session "
        "token. Each operation lists its roles, also as `x-roles`.",
    },
    "ticket": {
        "type": "apiKey",
        "in": "query",
        "name": "ticket",
        "description": "A stream ticket, for a browser's `EventSource`, which cannot set headers.",
    },
}


def security(route: Route) -> list[Json]:
    if route.roles == ANYONE:
        return []
    return [{"bearer": []}, {"ticket": []}] if route.takes_ticket else [{"bearer": []}]
