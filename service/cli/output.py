"""Prints a result as text or JSON, escaped so that users' text cannot act on a terminal."""

import json
from collections.abc import Iterable

import click
import msgspec

from service.text.printing import printable


def print_result(result: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        # The standard encoder escapes all but ASCII.
        click.echo(json.dumps(msgspec.to_builtins(result), indent=2))
    else:
        click.echo("\n".join(map(printable, lines)))
