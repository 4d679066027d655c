"""What 1.1 promises beyond the kinds of name that 1.0.0 listed, a line for each."""

import json
import re

from prometheus_client.parser import text_string_to_metric_families

from service.api.openapi import document
from tests.format_1 import surface as format_1
from tests.running import ROOT


def surface():
    return sorted({*format_1.surface(), *_statuses(), *_messages()})


def metrics(casino):
    """Each metric's type and labels, from a scrape. Some appear only after their first use."""
    found = set()
    for family in text_string_to_metric_families(casino.operator.send("GET", "/metrics").text):
        found.add(f"{family.name}: {family.type}")
        found |= {f"{family.name} label {name}" for it in family.samples for name in it.labels}
    return sorted(found)


def _statuses():
    for code, example in json.loads(document.as_json())["components"]["examples"].items():
        yield f"error {code} status {example['value']['status']}"


def _messages():
    """The types come from the page's code, and the fields from the manual.

    tests/service/web/test_embedding.py hears the messages themselves, in a browser.
    """
    code = "".join(path.read_text() for path in (ROOT / "service/web/play").rglob("*.js"))
    for direction, function in (("from", "tellParent"), ("to", "onParentMessage")):
        for type in re.findall(rf'{function}\(\s*"(\w+)"', code):
            yield f"message {direction} the frame redfelt.{type}"
    manual = (ROOT / "docs/reference/embedding.md").read_text()
    for type, fields in re.findall(r"^\| `(redfelt\.\w+)` \|(.*?)\|", manual, re.MULTILINE):
        yield from (f"message from the frame {type}.{it}" for it in re.findall(r"\w+", fields))
