"""How events change a player."""

from typing import TypeVar

from msgspec.structs import replace

from casino import postings
from casino.player import events as e
from casino.player.periods import PERIODS, Period
from casino.player.state import Exclusion, Limit, Losses, Player, Session
from casino.player.transfer import OpenTransfer, Stake, Transfer
from casino.times import Stamp

T = TypeVar("T")


def evolve(player: Player | None, event: e.PlayerEvent, at: Stamp) -> Player:
    player = player or Player(event.player)
    match event:
        case e.Transaction():
            gain = postings.change(event.postings, postings.wallet(player.id))
            return _credit(player, event.currency, gain)
        case e.WalletBoughtIn():
            seated = _bought_in(player, event.table, event.currency, event.amount)
            return _credit(seated, event.currency, -event.amount)
        case e.WalletCashedOut():
            return _credit(_cashed_out(player, event, at.time), event.currency, event.amount)
        case e.LimitSet():
            before = player.limit(event.currency, event.period, at.time)
            limit = Limit(before, event.amount, event.effective_at)
            limits = {**player.limits.get(event.currency, {}), event.period: limit}
            return replace(player, limits={**player.limits, event.currency: limits})
        case e.Excluded():
            running = player.exclusion_at(at.time)
            since = running.since if running else at.time
            return replace(player, exclusion=Exclusion(since, event.until))
        case e.SessionOpened():
            sessions = {
                id: session
                for id, session in player.sessions.items()
                if session.expires_at > at.time and id not in event.displaced
            }
            sessions[event.session] = Session(
                event.digest, event.expires_at, event.table, event.wallet_session
            )
            return replace(player, name=event.name or player.name, sessions=sessions)
        case e.SessionsRevoked():
            return replace(player, sessions={})
        case e.SessionEnded():
            return replace(player, sessions=_without(player.sessions, event.session))
        case e.Seated():
            return _bought_in(player, event.table, event.currency, 0)
        case e.TransferEvent():
            return _with_exposure(_transferred(player, event, at.time), event.transfer.table)
        case e.ClockCorrected():
            return _restated(player, event, at.time)
    return player


def _restated(player: Player, event: e.ClockCorrected, time: int) -> Player:
    limits: dict[str, dict[Period, Limit]] = {}
    for limit in event.limits:
        restated = Limit(limit.before, limit.amount, limit.effective_at)
        limits.setdefault(limit.currency, {})[limit.period] = restated
    losses: dict[str, Losses] = {}
    for loss in event.losses:
        losses.setdefault(loss.currency, Losses(time, {})).net[loss.period] = loss.net
    sessions = {id: held for id, held in player.sessions.items() if id not in event.ended_sessions}
    exclusion = player.exclusion
    if exclusion:
        exclusion = Exclusion(min(exclusion.since, time), event.excluded_until)
    transfers = {
        id: replace(each, due=min(each.due, time)) for id, each in player.transfers.items()
    }
    player = replace(player, limits=limits, losses=losses, exclusion=exclusion)
    return replace(player, sessions=sessions, transfers=transfers)


def _transferred(player: Player, event: e.TransferEvent, time: int) -> Player:
    transfer, transfers = event.transfer, player.transfers
    match event:
        case e.TransferRequested():
            pending = OpenTransfer(transfer, event.due, event.wallet_session)
            player = replace(player, transfers={**transfers, transfer.id: pending})
            return _stake_released(player, transfer, time)
        case e.TransferParked() | e.TransferRetried():
            parked = isinstance(event, e.TransferParked)
            changed = replace(transfers[transfer.id], due=time, parked=parked)
            return replace(player, transfers={**transfers, transfer.id: changed})
        case e.TransferCompleted(staked=True):
            earlier = player.stakes.get(transfer.table)
            debits = (*earlier.debits, transfer) if earlier else (transfer,)
            stake = Stake(debits, transfers[transfer.id].wallet_session)
            player = replace(player, stakes={**player.stakes, transfer.table: stake})
    return replace(player, transfers=_without(transfers, transfer.id))


def _stake_released(player: Player, transfer: Transfer, time: int) -> Player:
    """Ends the stake whose `round_id` the transfer closes, if any, and counts its result."""
    stake = player.stakes.get(transfer.table)
    if stake is None or stake.round_id != transfer.round_id or not transfer.finished:
        return player
    if transfer.type != "rollback":
        player = _lost(player, transfer.currency, stake.amount - transfer.amount, time)
    return replace(player, stakes=_without(player.stakes, transfer.table))


def _with_exposure(player: Player, table: str) -> Player:
    """Sets what is at risk at a table, for the loss limits: the stake and any pending debit."""
    if table not in player.tables:
        return player
    stake, debit = player.stakes.get(table), player.pending_debit(table)
    at_risk = (stake.amount if stake else 0) + (debit.transfer.amount if debit else 0)
    return replace(player, tables={**player.tables, table: at_risk})


def _bought_in(player: Player, table: str, currency: str, amount: int) -> Player:
    return replace(
        player,
        tables={**player.tables, table: player.tables.get(table, 0) + amount},
        table_currencies={**player.table_currencies, table: currency},
    )


def _cashed_out(player: Player, event: e.WalletCashedOut, time: int) -> Player:
    """Ends a sitting. Its result counts in the periods in which it ends."""
    lost = player.tables.get(event.table, 0) - event.amount
    return replace(
        _lost(player, event.currency, lost, time),
        tables=_without(player.tables, event.table),
        table_currencies=_without(player.table_currencies, event.table),
    )


def _lost(player: Player, currency: str, amount: int, time: int) -> Player:
    net = {period: player.net_loss(currency, period, time) + amount for period in PERIODS}
    return replace(player, losses={**player.losses, currency: Losses(time, net)})


def _without(values: dict[str, T], name: str) -> dict[str, T]:
    return {key: value for key, value in values.items() if key != name}


def _credit(player: Player, currency: str, amount: int) -> Player:
    wallets = {**player.wallets, currency: player.available(currency) + amount}
    return replace(player, wallets=wallets)
