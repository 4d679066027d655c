"""The peer's API: the routes that it takes to seat players and play rounds."""

import hmac
import os
import secrets

import msgspec
from flask import Flask, Response, request
from marshmallow import ValidationError

from tests.benchmarks.peer import schemas, views
from tests.benchmarks.peer.application import RedDog
from tests.benchmarks.peer.table import Refused

ENCODERS = {
    "marshmallow": lambda update: schemas.UPDATE.dumps(update, separators=(",", ":")),
    "msgspec": msgspec.json.encode,
}


def application():
    """What the servers load. Its settings are in the environment."""
    return create_app(RedDog({}), os.environ["PEER_ENCODER"])


def create_app(game, encoder):
    app, encode = Flask(__name__), ENCODERS[encoder]
    app.register_error_handler(Refused, lambda error: ({"code": error.code}, error.status))
    app.register_error_handler(ValidationError, lambda error: ({"errors": error.messages}, 422))
    _add_operator_routes(app, game)

    def answering(session, intent):
        def show(table, events):
            cause = {"request_id": secrets.token_hex(12), "intent": intent, "role": "player"}
            update = views.update(table, events, session.player, cause)
            return Response(encode(update), content_type="application/json")

        return show

    @app.post("/v1/tables/<table>/buy-ins")
    def buy_in(table):
        session, body = game.session(_token()), _body(schemas.BUY_IN)
        return game.buy_in(session, table, body["amount"], answering(session, "buy_in"))

    @app.post("/v1/tables/<table>/rounds/<int:round>/actions")
    def act(table, round):
        session, action = game.session(_token()), _body(schemas.ACTION)
        return game.act(session, table, round, action, answering(session, action["type"]))

    return app


def _add_operator_routes(app, game):
    def operators(schema):
        if not hmac.compare_digest(_token().encode(), game.env["PEER_SECRET"].encode()):
            raise Refused("unauthenticated", 401)
        return _body(schema)

    @app.get("/readyz")
    def ready():
        return {}

    @app.post("/v1/tables")
    def create_table():
        body = operators(schemas.NEW_TABLE)
        game.create_table(body["id"], body["currency"], body["settings"])
        return {"id": body["id"]}, 201

    @app.post("/v1/players/<player>/deposits")
    def deposit(player):
        game.deposit(player, **operators(schemas.DEPOSIT))
        return {"player": player}, 201

    @app.post("/v1/players/<player>/sessions")
    def open_session(player):
        return {"token": game.open_session(player, operators(schemas.SESSION)["name"])}, 201


def _token():
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _body(schema):
    return schema.load(request.get_json())
