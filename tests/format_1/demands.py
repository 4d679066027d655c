"""What a request or a setting must be. demands.jsonl is what this gave for 1.0.0."""

import json
import operator

import msgspec

from service.api.openapi import document
from service.settings import PLAYER_ID_PATTERN, REFERENCE_PATTERN, variable
from service.settings.config import GROUPS

RELEASED_ID = "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
WIDER = {RELEASED_ID: (PLAYER_ID_PATTERN, REFERENCE_PATTERN)}

# How today's value may stand to the released one.
MAY_BE = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), operator.le),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), operator.ge),
    **dict.fromkeys(("format", "default"), operator.eq),
    "pattern": lambda today, released: today == released or today in WIDER.get(released, ()),
    "required": lambda today, released: set(today) <= set(released),
}


def demands():
    described = json.loads(document.as_json())
    schemas, found = described["components"]["schemas"], {}
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            found.update(_demands(route, _request(operation), schemas))
    for kind in GROUPS.values():
        _, defined = msgspec.json.schema_components([kind])
        for name, schema in defined[kind.__name__]["properties"].items():
            found.update(_demands(variable(name), schema, {}))
    return found


def released_demands(folder):
    return dict(map(json.loads, (folder / "demands.jsonl").read_text().splitlines()))


def breaks(released, today):
    """Where something that was accepted may now be refused, or mean something else."""
    for place, was in released.items():
        now = today.get(place, was)  # surface.txt notices what has gone
        for word, value in now.items():
            if not (MAY_BE[word](value, was[word]) if word in was else word == "default"):
                yield place, word
        if "default" in was and "default" not in now:
            yield place, "default"


def _request(operation):
    """As one object, whose fields are its parameters and its body."""
    parts = {f"{it['in']} {it['name']}": it for it in operation.get("parameters", ())}
    if body := operation.get("requestBody"):
        parts["body"] = body | body["content"]["application/json"]
    return {
        "required": [name for name, part in parts.items() if part.get("required")],
        "properties": {name: part["schema"] for name, part in parts.items()},
    }


def _demands(place, schema, schemas):
    yield place, {word: schema[word] for word in MAY_BE if schema.get(word, []) != []}
    if name := schema.get("$ref", "").rpartition("/")[2]:
        yield from _demands(name, schemas[name], schemas)
    for name, field in schema.get("properties", {}).items():
        yield from _demands(f"{place}.{name}", field, schemas)
    if "items" in schema:
        yield from _demands(f"{place}[]", schema["items"], schemas)
    for branch in (*schema.get("oneOf", ()), *schema.get("anyOf", ())):
        yield from _demands(f"{place}|{branch.get('type', '')}", branch, schemas)
