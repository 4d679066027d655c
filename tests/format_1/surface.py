"""The public surface, a line for each name. surface.txt is what this gave for 1.0.0."""

import json

import click

from service.api.openapi import document
from service.settings import variable
from tests.reference import commands, declared_settings, stored_events


def surface():
    return sorted({*_api(), *_command_line(), *_stored()})


def gone(file, today):
    """The lines of a release's file that are not among today's."""
    kept = set(map(_without_schema_version, today))
    promised = file.read_text().splitlines()
    return [line for line in promised if _without_schema_version(line) not in kept]


def _without_schema_version(line):
    """A later one may replace an event's, and the frozen casino shows that the old is read."""
    return line.partition("/")[0] if line.startswith("stored ") else line


def _api():
    described = json.loads(document.as_json())
    for path, operations in (described["paths"] | described["webhooks"]).items():
        for method, operation in operations.items():
            yield from _operation(f"route {method.upper()} {path}", operation)
    yield from (f"error {code}" for code in described["components"]["examples"])
    yield from (f"header {name}" for name in described["components"]["headers"])
    for name, schema in described["components"]["schemas"].items():
        yield from _schema(f"field {name}", schema)


def _operation(route, operation):
    yield f"{route} id {operation.get('operationId')}"
    yield from (f"{route} role {role}" for role in operation.get("x-roles", ()))
    for parameter in operation.get("parameters", ()):
        yield from _schema(f"{route} {parameter['in']} {parameter['name']}", parameter["schema"])
    successes = {status: it for status, it in operation["responses"].items() if status[0] == "2"}
    for part, body in ({"body": operation.get("requestBody", {})} | successes).items():
        for media_type, content in body.get("content", {}).items():
            yield from _schema(f"{route} {part} {media_type}", content.get("schema", {}))


def _schema(place, schema):
    """A type, a choice and a field each make a line, so that adding one removes none."""
    if not isinstance(schema, dict):
        return
    kinds = schema.get("type", [])
    yield from (f"{place}: {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
    if "$ref" in schema:
        yield f"{place}: {schema['$ref'].rpartition('/')[2]}"
    choices = [schema["const"]] if "const" in schema else schema.get("enum", ())
    yield from (f"{place} = {json.dumps(choice)}" for choice in choices)
    for name, field in schema.get("properties", {}).items():
        yield from list(_schema(f"{place}.{name}", field)) or [f"{place}.{name}"]
    for inside in ("items", "additionalProperties"):
        yield from _schema(f"{place}[]", schema.get(inside))
    for branch in (*schema.get("oneOf", ()), *schema.get("anyOf", ()), *schema.get("allOf", ())):
        yield from _schema(place, branch)


def _command_line():
    yield from (f"setting {variable(field.name)}" for field in declared_settings())
    for context in commands():
        yield (command := f"command {context.command_path}")
        for parameter in context.command.params:
            for name in parameter.opts if isinstance(parameter, click.Option) else ["ARGUMENT"]:
                yield f"{command} {name}"
                yield from (f"{command} {name} {c}" for c in getattr(parameter.type, "choices", ()))


def _stored():
    yield from (f"stored {tag}" for events in stored_events().values() for tag in events)
