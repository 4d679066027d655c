"""A casino on the real Redis, driven through the API, with a clock that the test moves."""

import itertools
import random
from contextlib import contextmanager
from functools import cached_property

from click.testing import CliRunner

from casino.shuffle import SealedSeed
from events.disk import write_private
from service.access.keys import create_key
from service.api.app import create_app
from service.cli.main import main
from service.clock import sources
from service.commands.request import SYSTEM, Request, new_id
from service.demo.bots import choose
from service.house import House
from service.settings import read
from service.settings.config import Config
from service.settings.store import StoreSettings
from service.signing.keyring import Keyring
from service.startup import connect_store, open_house
from tests.contract.description import check_answer
from workers.consumers.timers import Timers

START = 1_767_644_100_000  # 2026-01-05T20:15:00Z


def open_store(config):
    store = connect_store(config)
    store.open()
    return store


class Clock(sources.Clock):
    def __init__(self, now=START):
        super().__init__(lambda: self.now)
        self.now = now


class SeededKeyring(Keyring):
    """Seals the same seeds in every run, so the cards are the same too."""

    def __init__(self, path, nonces):
        super().__init__(path)
        self.nonces = nonces

    def seal(self):
        return SealedSeed(self.current_id, f"{next(self.nonces):032x}")


class Client:
    """`get`, `post` and the like give the JSON of a success. `send` gives any response."""

    def __init__(self, casino, token=None):
        self.casino, self.token = casino, token

    def send(self, method, path, body=None, *, key=None, headers=None, **options):
        headers = dict(headers or {})
        if self.token:
            headers.setdefault("Authorization", f"Bearer {self.token}")
        if key:
            headers["Idempotency-Key"] = key
        if body is not None:
            options["json"] = body
        return self.casino.open(method, path, headers, **options)

    def ok(self, method, path, body=None, **options):
        response = self.send(method, path, body, **options)
        assert response.status_code < 300, response.text
        return response.json if response.data else None

    def get(self, path, **query):
        return self.ok("GET", path, query_string=query or None)

    def post(self, path, body=None, **options):
        return self.ok("POST", path, body, **options)

    def patch(self, path, body):
        return self.ok("PATCH", path, body)

    def items(self, path, **query):
        """Every item of a list, through all its pages."""
        page = self.get(path, **query)
        found = page["items"]
        while page["next"]:
            page = self.get(path, **query, cursor=page["next"])
            found += page["items"]
        return found

    def refused(self, method, path, body=None, **options):
        """The status and the code."""
        response = self.send(method, path, body, **options)
        assert response.mimetype == "application/problem+json", response.text
        return response.status_code, response.json["code"]

    def view(self, table="main"):
        return self.get(f"/v1/tables/{table}")


class Player(Client):
    def __init__(self, casino, token, id):
        super().__init__(casino, token)
        self.id = id

    def buy_in(self, amount, table="main", **more):
        return self.post(f"/v1/tables/{table}/buy-ins", {"amount": amount, **more}, key=new_id())

    def cash_out(self, table="main"):
        return self.post(f"/v1/tables/{table}/cash-outs")

    def actions_path(self, table="main"):
        return f"/v1/tables/{table}/rounds/{self.view(table)['round']['number']}/actions"

    def act(self, type, table="main", **values):
        return self.post(self.actions_path(table), {"type": type, **values})

    def wallet(self, currency="EUR"):
        return self.get(f"/v1/players/{self.id}")["wallets"][currency]


class Casino:
    def __init__(self, environ, clock, nonces):
        self.environ, self.clock, self._nonces = environ, clock, nonces
        checked = open_house(Config(environ))
        keyring = SeededKeyring(checked.keyring.path, nonces)
        self.house = House(checked.store, keyring, checked.config, clock)
        self.anyone = Client(self)
        self._others = []

    @classmethod
    @contextmanager
    def opened(cls, environ):
        secrets = b'{"format": 1, "master_keys": ["%s"]}' % (b"5e" * 32)
        write_private(read(StoreSettings, environ).secrets_path, secrets)
        casino = cls(environ, Clock(), itertools.count())
        try:
            yield casino
        finally:
            if keys := casino.house.store.keys(""):
                casino.house.store.call("UNLINK", *keys)
            for process in (casino, *casino._others):
                process.house.store.close()

    def another_process(self, **environ):
        """The same casino with empty caches, and perhaps other `REDFELT_*` settings."""
        self._others.append(Casino(self.environ | environ, self.clock, self._nonces))
        return self._others[-1]

    def forget_high_water_marks(self):
        """As a forger would, or the changed log is taken for a lost tail and recovered from."""
        for process in (self, *self._others):
            process.house.recovery.high_water_mark.forget()

    @cached_property
    def app(self):
        return create_app(self.house)

    def open(self, method, path, headers, **options):
        """Every answer in the suite is held to the API's description."""
        client = self.app.test_client(use_cookies=False)
        response = client.open(path, method=method, headers=headers, **options)
        check_answer(self.app, response)
        return response

    def staff(self, role):
        return Client(self, create_key(self.house.handler, Request(SYSTEM), role, role))

    operator = cached_property(lambda self: self.staff("operator"))
    auditor = cached_property(lambda self: self.staff("auditor"))
    support = cached_property(lambda self: self.staff("support"))
    croupier = cached_property(lambda self: self.staff("croupier"))

    def table(self, id="main", game="red_dog", currency="EUR", **settings):
        body = {"id": id, "game": game, "currency": currency, "settings": settings}
        return self.operator.post("/v1/tables", body)

    def deposit(self, player, amount, currency="EUR", reference=None):
        body = {"reference": reference or new_id(), "currency": currency, "amount": amount}
        return self.operator.post(f"/v1/players/{player}/deposits", body)

    def player(self, id, funds=10_000, currency="EUR", name=None):
        if funds:
            self.deposit(id, funds, currency)
        session = self.operator.post(f"/v1/players/{id}/sessions", {"name": name or id.title()})
        return Player(self, session["token"], id)

    def seated(self, id, stack=1000, table="main"):
        player = self.player(id)
        player.buy_in(stack, table)
        return player

    def deal(self, cards, table="main"):
        """Enter a croupier's next cards, such as `4h Qs`."""
        for card in cards.split():
            round = self.croupier.view(table)["round"]
            body = {"position": len(round["cards"]) + 1, "card": card}
            update = self.croupier.post(f"/v1/tables/{table}/rounds/{round['number']}/cards", body)
        return update

    def play(self, players, table="main", rounds=1, seed=0):
        """Bots play for the players until that many more rounds have ended."""
        rng, last = random.Random(seed), players[0].view(table)["round"]["number"] + rounds
        for player in itertools.islice(itertools.cycle(players), 20_000 * rounds):
            view = player.view(table)
            if view["round"]["number"] >= last:
                return view["last_round"]
            if action := choose(view, rng):
                self.clock.now += 10
                player.post(f"/v1/tables/{table}/rounds/{view['round']['number']}/actions", action)
        raise AssertionError("The bots did not finish.")

    def wait(self, ms):
        """Move the clock, and fire the deadlines as the timer worker would."""
        self.clock.now += ms
        timers = Timers(self.house.handler, self.house.process_metrics)
        while timers.step() == 0:
            pass

    def cli(self, *words):
        return CliRunner().invoke(main, list(words), env=self.environ, catch_exceptions=False)
