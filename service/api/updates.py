"""The answer to a table command."""

from casino.table import commands
from casino.times import Stamp
from service.api.route import Call
from service.commands import tables
from service.commands.kinds import TABLES
from service.commands.request import Done
from service.projections import updates
from service.projections.history import TableAt
from service.projections.updates import Update


def send(call: Call, intent: str, command: commands.Command) -> Update:
    table = call.path["table"]
    return update_of(call, tables.send(call.house.runner, call.request, intent, table, command))


def update_of(call: Call, done: Done) -> Update:
    """Made from the log alone, so that a repeated request gets the very same answer."""
    house, outcome = call.house, done.outcome
    id = TABLES.id_of(outcome.stream)
    assert id is not None
    at = TableAt.of(done.head) if done.head else house.history.table_at(id, outcome.version)
    if outcome.changed:
        return updates.update(house.runner.commit_of(TABLES, done), at.table, call.viewer)
    return updates.unchanged(at.table, call.viewer, Stamp(at.version, at.time))
