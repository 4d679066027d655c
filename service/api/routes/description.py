"""The API's own description."""

from typing import Any

import flask

from service.api.route import ANYONE, Call, route


@route(
    "GET",
    "/openapi.json",
    ANYONE,
    answer=dict[str, Any],
    answer_example={"openapi": "3.1.0", "info": {"title": "Redfelt"}, "paths": {}},
)
def get_description(call: Call) -> flask.Response:
    """This description, as JSON."""
    from service.api.openapi import document  # it reads every route, this one included

    return flask.Response(document.as_json(), content_type="application/json")
