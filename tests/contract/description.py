"""Checks an answer against the generated description."""

import json
import re
from functools import cache

import jsonschema_rs
import msgspec
from werkzeug.exceptions import HTTPException

from service.api.openapi import document


@cache
def description():
    return json.loads(document.as_json())


def operations():
    return {
        (method.upper(), path): operation
        for path, methods in description()["paths"].items()
        for method, operation in methods.items()
    }


def resolved(node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return description()["components"][section][name]


@cache
def _closed_schemas():
    """Clients must allow for new fields, but here a field that is not described is a fault."""
    return {
        name: schema | {"additionalProperties": False} if "properties" in schema else schema
        for name, schema in description()["components"]["schemas"].items()
    }


@cache
def _validator(schema_json):
    schema = json.loads(schema_json) | {"components": {"schemas": _closed_schemas()}}
    return jsonschema_rs.Draft202012Validator(schema, validate_formats=True)


def faults(schema, value):
    validator = _validator(msgspec.json.encode(schema))
    errors = () if validator.is_valid(value) else validator.iter_errors(value)  # which is slower
    return [f"at {error.instance_path}: {error.message[:600]}" for error in errors]


def check_answer(app, response):
    """Requests that reach no described route, such as those for pages and files, are let be."""
    request = response.request
    try:
        rule, _ = app.url_map.bind("").match(request.path, request.method, return_rule=True)
    except HTTPException:
        return
    path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)
    operation = description()["paths"].get(path, {}).get(request.method.lower())
    if operation is None:
        return
    what = f"{request.method} {path} answered {response.status_code}"
    listed = operation["responses"].get(str(response.status_code))
    assert listed, f"{what}, which its route does not declare: {response.text[:300]}"
    listed = resolved(listed)
    for name, header in listed["headers"].items():
        assert name in response.headers or not resolved(header).get("required"), f"{what}: {name}"
    if "content" not in listed:
        assert not response.data, f"{what}, with a body"
        return
    assert response.mimetype in listed["content"], f"{what} as {response.mimetype}"
    if response.is_json:
        schema = listed["content"][response.mimetype]["schema"]
        found = faults(schema, json.loads(response.data))
        assert not found, f"{what}, against its route's `answer` or `refusals`: {found}"


def check_message(message):
    """A webhook's body."""
    body = description()["webhooks"][message["type"]]["post"]["requestBody"]
    found = faults(body["content"]["application/json"]["schema"], message)
    assert not found, f"A {message['type']} message, against its description: {found}"
    return message
