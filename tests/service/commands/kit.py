"""Rounds with known cards, and requests that race."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from service.commands.request import new_id
from tests.kit import Player


def lose(casino, player, amount, table="main"):
    player.act("bet", table, amount=amount)
    casino.deal("5c 9d", table)
    if player.view(table)["round"]["phase"] == "raising":
        player.act("stand", table)
    casino.deal("2c", table)


def refused_buy_in(player, amount, table="main"):
    return player.refused("POST", f"/v1/tables/{table}/buy-ins", {"amount": amount}, key=new_id())


def at_once(*calls):
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait(30)
        return call()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def elsewhere(client):
    """The same credential, at a process of its own."""
    process = client.casino.another_process()
    assert process.app
    return Player(process, client.token, getattr(client, "id", None))


def send_at_once(*requests):
    """Sends each `(client, method, path, body, key)` from a process of its own."""
    calls = [
        partial(elsewhere(client).send, method, path, body, key=key)
        for client, method, path, body, key in requests
    ]
    return at_once(*calls)


def commits_of(casino, response):
    """The streams that one request appended to, in order."""
    log, id = casino.house.log, response.headers["X-Request-Id"].encode()
    return [entry.stream for entry in log.scan(0, log.position()) if id in entry.body]
