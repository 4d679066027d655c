"""A file that is not a whole export is refused with its cause, and none crashes the verifier."""

import base64
import gzip
import json
import os

import pytest

from service.audit.exports.records import MAX_LINE
from tests import fuzz
from tests.kit import Casino
from tests.service.audit.forgery import played, upheld
from tests.service.closes.kit import close
from tests.service.exports.kit import Outsider, lines_of, moment


@pytest.fixture(scope="module")
def outsider(redis_url, tmp_path_factory):
    """Its `sample` opens in the middle of a match, and has a close, a dispute and a live round."""
    folder = tmp_path_factory.mktemp("exports")
    environ = {"REDFELT_REDIS_URL": redis_url, "REDFELT_DATA_DIR": str(folder / "casino")}
    with Casino.opened(environ | {"REDFELT_NAMESPACE": "bad-exports"}) as casino:
        ann, _ = players = played(casino, rounds=1)
        casino.table("carpet", "red_carpet", target_score=1, bidding_points=1)
        for player in players:
            player.buy_in(1000, "carpet")
            player.act("bet", "carpet", amount=100)
        close(casino)
        start = moment(casino)
        casino.play(players, "carpet")
        casino.play(players)
        upheld(casino, ann)
        close(casino)
        ann.act("bet", amount=100)
        outsider = Outsider(casino, folder)
        outsider.sample = outsider.export(**{"from": start, "checkpoint": 3})
        outsider.text = gzip.decompress(outsider.sample.read_bytes()).decode()
        yield outsider


def test_a_copy_that_was_unpacked_and_saved_again_reads_the_same(outsider):
    windows = f"{outsider.text}\n".replace("\n", "\r\n")
    sorted_keys = "\n".join(json.dumps(line, sort_keys=True) for line in lines_of(outsider.sample))
    original = outsider.verify(outsider.sample)
    assert (original["signer_confirmed"], original["findings"]) == (True, [])
    for copy in (windows.encode("utf-8-sig"), windows.encode("utf-16"), sorted_keys):
        assert outsider.verify(outsider.save(copy)) == original


def test_an_export_from_a_pipe_is_refused_with_what_to_do(outsider):
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "wb") as pipe:
        pipe.write(outsider.sample.read_bytes()[:100])
        pipe.close()
        assert "save any other to a file" in outsider.refusal(f"/dev/fd/{reading}")


def test_a_file_cut_anywhere_is_refused(outsider):
    packed, lines = outsider.sample.read_bytes(), outsider.text.splitlines(keepends=True)
    cuts = [packed[:size] for size in (2, 12, len(packed) // 2, len(packed) - 1)]
    cuts += [outsider.text[:size] for size in (40, len(outsider.text) // 2, -9)]
    for cut in (*cuts, gzip.compress("".join(lines[:-1]).encode())):
        assert "is cut short" in outsider.refusal(outsider.save(cut))


CAUSES = {
    "has a line longer than the limit": lambda first, _: first + "x" * 2 * MAX_LINE,
    "unpacks to more than 100 times": lambda first, _: first + "\n" * 10**7,
    "has something added after its end": lambda first, rest: first + rest + rest,
    "is an export of format 2": lambda first, rest: first.replace(":1,", ":2,", 1) + rest,
    "line 2 should hold the opening close": lambda first, rest: first + rest.split("\n", 1)[1],
    "is not an export": lambda *_: '{"type":"redfelt.backup","format":1}\n',
    "unknown field `note`": lambda first, rest: first + rest.replace("{", '{"note":"",', 1),
    "line 2 cannot be read": lambda first, rest: first + "[" * 10**5 + "\n" + rest,
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_malformed_or_oversized_file_is_refused_with_the_cause(outsider, cause):
    first, rest = outsider.text.split("\n", 1)
    content = CAUSES[cause](f"{first}\n", rest).encode()
    assert cause in outsider.refusal(outsider.save(gzip.compress(content, 6)))


@pytest.mark.parametrize("content", ["", "origin\n12\n", '{"keys": []}'])
def test_a_kept_file_with_no_checkpoint_is_refused(outsider, content):
    told = outsider.refusal(outsider.sample, "--checkpoint", outsider.save(content))
    assert "cannot serve as a checkpoint" in told


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ('{"keys": []}', "is not an export, a receipt or an evidence file"),
        ('{"format": "redfelt-evidence/1", "rou', "cannot be read as redfelt-evidence/1"),
    ],
)
def test_a_file_of_another_kind_is_refused_with_the_cause(outsider, content, cause):
    assert cause in outsider.refusal(outsider.save(content))


@pytest.mark.parametrize("option", [None, "--checkpoint", "--receipt", "--policy"])
def test_a_saved_error_of_the_api_is_refused_with_its_detail(outsider, option):
    response = outsider.casino.player("eve").send("GET", "/v1/export")
    saved = outsider.save(response.data)
    told = outsider.refusal(outsider.sample, option, saved) if option else outsider.refusal(saved)
    assert f"holds an error of the API, status 403: {response.json['detail']!r}" in told


def test_an_opening_state_that_no_auditor_could_load_is_refused(outsider):
    def change_game(lines):
        state = base64.b64decode(lines[2]["content"]).replace(b"red_carpet", b"red_parrot")
        lines[2]["content"] = base64.b64encode(state).decode()

    told = outsider.refusal(outsider.forged(outsider.sample, change_game))
    assert "opens with a state that Redfelt does not write" in told


def test_fuzzed_bytes_never_pass_for_another_export(outsider):
    honest = outsider.run(outsider.sample).stdout
    for rng in fuzz.runs(40):
        content = rng.choice([outsider.sample.read_bytes(), outsider.text.encode()])
        file = outsider.save(fuzz.damaged_bytes(rng, content))
        done = outsider.run(file)
        assert done.exit_code == 1 or done.stdout in ("", honest)
        file.unlink()


def test_fuzzed_lines_that_the_house_signed_never_change_what_was_audited(outsider):
    honest, lines = outsider.verify(outsider.sample), lines_of(outsider.sample)[:-1]
    state = json.loads(base64.b64decode(lines[2]["content"]))

    def damage(rng):
        changed, luck = lines.copy(), rng.random()
        if luck < 0.3:
            content = json.dumps(fuzz.damaged_json(rng, state), separators=(",", ":"))
            content = content.ljust(len(base64.b64decode(lines[2]["content"])))
            changed[2] = {"type": "state", "content": base64.b64encode(content.encode()).decode()}
        elif luck < 0.45:
            changed[0] = fuzz.damaged_json(rng, lines[0])
        else:
            changed = fuzz.damaged_json(rng, lines)
        return changed if isinstance(changed, list) else lines

    for rng in fuzz.runs(60):
        file = outsider.forged(outsider.sample, lambda _, rng=rng: damage(rng))
        done = outsider.run(file, "--json")
        if done.stdout and done.exit_code != 1:
            verdict = json.loads(done.stdout)
            for name in ("rounds", "events", "withheld", "opening_close", "closes", "log"):
                assert verdict[name] == honest[name]
        file.unlink()
