"""The demo's own players. It never acts for one that it did not create."""

import secrets

from casino.player import wallet
from casino.player.events import Transaction
from casino.player.state import Player
from casino.refusals import Reason, Refusal
from service.access.sessions import open_session
from service.commands import wallets
from service.commands.aggregate_types import PLAYERS
from service.commands.handler import CommandHandler
from service.commands.players import read_player
from service.commands.request import SYSTEM, Request
from service.commands.unit_of_work import UnitOfWork
from service.demo.tables import CURRENCY
from service.settings.api import SessionSettings
from service.signing.keyring import Keyring

VISITOR_PREFIX = "demo-visitor-"
BOT_PREFIX = "demo-bot-"

# A deposit's reference is kept for good, so this one shows that the demo created the player.
_FIRST_CHIPS = "redfelt-demo-chips"

NOT_OURS = Reason("not_a_demo_player", "This player was not created by the demo.")


def new_visitor_id() -> str:
    return VISITOR_PREFIX + secrets.token_hex(16)


def sign_in(
    handler: CommandHandler,
    keyring: Keyring,
    settings: SessionSettings,
    id: str,
    name: str,
    chips: int,
) -> str:
    """Opens a session and returns its token. Only a new player is given `chips`."""

    def first_chips(work: UnitOfWork) -> Transaction:
        if work.state(PLAYERS, id) is not None:
            raise Refusal(NOT_OURS)
        return wallet.deposit(Player(id), _FIRST_CHIPS, CURRENCY, chips)

    wallets.transact(
        handler, Request(SYSTEM), "deposit", id, _FIRST_CHIPS, first_chips, same=lambda _: True
    )
    if set(read_player(handler, id).wallets) != {CURRENCY}:
        raise Refusal(NOT_OURS, "This player has been given another currency.")
    lasts_ms = settings.session_ms
    return open_session(handler, Request(SYSTEM), id, name, lasts_ms, keyring).token
