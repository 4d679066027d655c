"""The `redfelt` command, and the list of its subcommands."""

import importlib

import click

from service.cli import commands
from service.process.collecting import collect_less
from service.version import VERSION

# Each is a module of `service.cli.commands`.
COMMANDS = (
    "archive",
    "audit",
    "backup",
    "close",
    "export",
    "init",
    "keys",
    "openapi",
    "par",
    "reapply",
    "rebuild",
    "reconcile",
    "recover",
    "replay",
    "restore",
    "rng",
    "secrets",
    "serve",
    "tlog",
    "up",
    "verify",
)


class Subcommands(click.Group):
    """Loads only the one that is asked for, so each starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        collect_less()
        from service.process.failures import plain_failures  # it loads Redis's client, slowly

        with plain_failures():
            return super().invoke(ctx)


@click.group("redfelt", cls=Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION)
def main() -> None:
    """A casino table backend: every chip accounted for, every round provable.

    To try it, run `redfelt up --demo`, and open the address that it prints.

    Exit status: 0 fine, 1 findings, 2 could not run.
    """
