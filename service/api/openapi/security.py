"""Who may use a route, and how they prove it."""

from service.access.roles import ALL_ROLES
from service.api.openapi.refs import Json
from service.api.route import ANYONE, Route

SCHEMES: dict[str, Json] = {
    "bearer": {
        "type": "http",
        "scheme": "bearer",
        "description": "An operator's, auditor's, support or croupier's key, or a player's session "
        "token. Each operation lists its roles, also as `x-roles`.",
    },
}


def roles_of(route: Route) -> frozenset[str]:
    """A route that takes a ticket is declared open, because it checks the credential itself."""
    return ALL_ROLES if route.roles == ANYONE and _takes_ticket(route) else route.roles


def security(route: Route) -> list[Json]:
    if roles_of(route) == ANYONE:
        return []
    return [{"bearer": []}, {}] if _takes_ticket(route) else [{"bearer": []}]


def _takes_ticket(route: Route) -> bool:
    return route.query is not None and "ticket" in route.query.fields
