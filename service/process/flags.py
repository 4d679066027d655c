"""A flag is a setting given on the command line, where it beats the variable."""

import os

import click

from service.settings import variable

data_dir = click.option(
    "--data-dir", metavar="FOLDER", help="The casino's folder.  [default: .redfelt]"
)
port = click.option(
    "--port", type=click.IntRange(0, 65535), help="0 picks a free one.  [default: 8000]"
)


def environ(**flags: object) -> dict[str, str]:
    given = {variable(name): str(value) for name, value in flags.items() if value is not None}
    return dict(os.environ) | given
