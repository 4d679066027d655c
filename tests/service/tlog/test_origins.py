"""Restores, losses and changes of key, and telling them from a fork."""

from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from service.signing import jws
from service.tlog.builder import NotReady
from service.tlog.checkpoint import Checkpoint
from service.tlog.errors import NotVerified
from service.tlog.forks import compare
from service.tlog.policy import parse_policy
from service.tlog.verify import verify_checkpoint
from tests.service.audit.forgery import pay_wrongly, won_at_croupier
from tests.service.signing.kit import rotate
from tests.service.storage.kit import assert_clean, beside, copy_of, own_casino, refusal, succeed
from tests.service.tlog.kit import Cosigner, compared, delete_tree, fill, root_of_log


@contextmanager
def restored(casino, file, name="copy"):
    target = beside(casino, name)
    succeed(target, "restore", file)
    with copy_of(casino, target) as copy:
        yield copy
        copy.house.store.unlink(copy.house.store.keys(""))


def verified(casino, note, policy=None):
    tlog = casino.house.tlog
    statement = tlog.statement(note.partition("\n")[0])
    return verify_checkpoint(note, statement, jws.published_keys(casino.house.keyring), policy)


def test_the_casinos_keys_confirm_a_checkpoint_through_its_statement(casino):
    fill(casino, 2)
    published = casino.house.tlog.update()
    statement = casino.house.tlog.statement(published.origin)
    assert verified(casino, published.note).confirmed
    unconfirmed = verify_checkpoint(published.note, statement)
    assert (unconfirmed.intact, unconfirmed.confirmed) == (True, False)
    with pytest.raises(NotVerified, match="not among the given keys"):
        verify_checkpoint(published.note, statement, {})
    with pytest.raises(NotVerified, match="not about redfelt/other"):
        verify_checkpoint("redfelt/other" + published.note[len(published.origin) :], statement)


def test_a_restore_begins_an_origin_and_says_what_it_dropped(casino, tmp_path):
    won_at_croupier(casino)
    tlog, file = casino.house.tlog, tmp_path / "backup"
    early = tlog.update()
    succeed(casino.environ, "backup", file)
    casino.deposit("ann", 5)
    casino.deposit("ann", 6)
    late = tlog.update()
    with restored(casino, file) as copy, restored(casino, file, "again") as again:
        now = copy.house.tlog.update()
        first, second = copy.house.tlog.origin_claims()
        assert first == tlog.origin_claims()[0]
        assert (second.cause, second.previous) == ("restore", early.origin)
        assert (second.size, second.root_hash) == (early.size, early.root)
        assert verified(copy, now.note).confirmed
        assert verified(copy, late.note).confirmed
        assert compared(copy, early.note).relation == "same"
        loss = compared(copy, late.note)
        assert (loss.relation, loss.shared, loss.dropped) == ("restored", early.size, 2)

        assert len({early.origin, now.origin, again.house.tlog.update().origin}) == 3
        assert compared(again, now.note).relation == "unrelated"
        loss = compared(again, now.note, copy.house.tlog.statement(now.origin))
        assert (loss.relation, loss.dropped) == ("restored", now.size - early.size)


@pytest.mark.parametrize("declares_a_loss", [False, True])
def test_a_house_that_rewrites_a_payout_and_signs_again_has_forked(casino, declares_a_loss):
    won_at_croupier(casino)
    kept = casino.house.tlog.update()
    pay_wrongly(casino, 1)
    delete_tree(casino)
    cheat = casino.another_process()
    if declares_a_loss:
        cheat.house.recovery.report_loss("Nothing to see.")
    assert compared(cheat, kept.note).relation == "fork"


def test_a_rewrite_that_is_called_a_restore_is_caught_by_an_earlier_checkpoint(casino, tmp_path):
    won_at_croupier(casino)
    early, file = casino.house.tlog.update(), tmp_path / "backup"
    casino.deposit("ann", 5)
    succeed(casino.environ, "backup", file)
    casino.deposit("ann", 6)
    late = casino.house.tlog.update()
    with restored(casino, file, "honest") as honest, restored(casino, file) as cheat:
        pay_wrongly(cheat, 1)
        assert compared(honest, early.note).relation == "same"
        assert compared(cheat, early.note).relation == "fork"
        for copy in (honest, cheat):
            found = compared(copy, late.note)
            assert found.relation == "restored"
            assert "a rewritten log would look the same" in found.reason

        branch = honest.house.tlog.latest()
        statement = honest.house.tlog.statement(branch.origin)
        assert compared(cheat, branch.note, statement).relation == "fork"


def test_statements_that_disagree_with_each_other_or_the_log_are_a_fork(casino):
    fill(casino, 3)
    casino.house.recovery.report_loss("")
    tlog = casino.house.tlog
    origin, (first, second) = tlog.update().origin, tlog.origin_claims()
    kept = Checkpoint(first.origin, 9, bytes(32))

    def relation(statements, root):
        return compare(kept, origin, statements, lambda size: root).relation

    assert relation([first, second], second.root_hash) == "restored"
    assert relation([first, second], bytes(32)) == "fork"
    assert relation([second, replace(second, size=2)], None) == "fork"
    assert relation([replace(second, cause="key_replaced")], second.root_hash) == "fork"
    assert relation([replace(second, previous=origin)], None) == "unrelated"
    assert relation([replace(second, size=9)], None) == "unknown"


def test_after_a_lost_tail_nothing_more_is_signed_under_the_old_origin(tmp_path):
    with own_casino(tmp_path) as (casino, redis):
        tlog = casino.house.tlog
        fill(casino, 3)
        tlog.update()
        size = redis.size()
        fill(casino, 2)  # as another machine would: it raises no high-water mark here
        lost = tlog.update()
        redis.crash(cut_to=size)
        fill(casino, 1)
        with pytest.raises(NotReady):
            tlog.update()
        casino.house.recovery.finish()
        assert tlog.update().origin != lost.origin
        assert (tlog.origin_claims()[-1].cause, tlog.latest().root) == (
            "lost_tail",
            root_of_log(casino),
        )
        assert compared(casino, lost.note).relation == "restored"


def test_a_signature_is_not_published_if_its_commits_were_lost_meanwhile(tmp_path):
    with own_casino(tmp_path) as (casino, redis):
        tlog = casino.house.tlog
        fill(casino, 3)
        before, size, save = tlog.update(), redis.size(), tlog.state.save
        fill(casino, 2)

        def lose_then_save(*arguments):
            redis.crash(cut_to=size)
            fill(casino, 2)
            return save(*arguments)

        tlog.state.save = lose_then_save
        assert tlog.builder.step() is None
        assert tlog.latest() == before


def test_the_logs_key_outlives_a_rotation_until_it_is_replaced(casino):
    casino.deposit("ann", 1)
    tlog = casino.house.tlog
    before = tlog.update()
    assert "secrets rotate" in refusal(casino.environ, "tlog", "replace-key")
    rotate(casino)
    casino.deposit("ann", 1)
    assert casino.another_process().house.tlog.update().key == before.key
    assert succeed(casino.environ, "tlog", "key") == f"{before.key}\n"

    said = succeed(casino.environ, "tlog", "replace-key")
    after = tlog.update()
    assert after.origin != before.origin
    assert str(after.key) in said
    assert tlog.master_key_id() == casino.house.keyring.current_id
    assert compared(casino, before.note).relation == "same"
    assert_clean(casino)


def test_a_retired_key_signs_nothing_more_even_after_a_restore(casino, tmp_path):
    casino.deposit("ann", 1)
    tlog, keyring, file = casino.house.tlog, casino.house.keyring, tmp_path / "backup"
    before, leaked = tlog.update(), tlog.master_key_id()
    succeed(casino.environ, "backup", file)
    rotate(casino)
    keyring.retire(leaked, casino.clock.now)
    assert verified(casino, tlog.update().note).confirmed
    assert tlog.origin_claims()[-1].cause == "key_replaced"
    with restored(casino, file) as copy:
        assert verified(copy, copy.house.tlog.update().note).confirmed
        assert copy.house.tlog.master_key_id() == keyring.current_id

    witness, leak_s = Cosigner("w"), casino.clock.now // 1000
    policy = parse_policy(f"witness w {witness.key}\nquorum w\n")
    assert not verified(casino, before.note).confirmed
    for time, is_confirmed in [(leak_s - 1, True), (leak_s, False)]:
        found = verified(casino, before.note + witness.line(before.note, time), policy)
        assert (found.confirmed, found.retired_at) == (is_confirmed, "2026-01-05T20:15:00.000Z")
