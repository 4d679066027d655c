"""`redfelt openapi`."""

import click

from service.api.openapi import document


@click.command("openapi")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of YAML.")
def command(as_json: bool) -> None:
    """Print the API's OpenAPI 3.1 description."""
    click.echo(document.as_json() if as_json else document.as_yaml(), nl=as_json)
