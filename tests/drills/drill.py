"""One drill: play under faults, then calm, then the checks."""

import json
import threading
import time
import traceback
from collections import Counter
from contextlib import contextmanager

from msgspec import Struct

from tests.drills import orders
from tests.drills.journal import Pause
from tests.drills.rig import finish
from tests.drills.scenarios import SCENARIOS
from tests.drills.verdict import Verdict
from tests.drills.wire import Wire

LIMIT_S = 3600
CALM_S = 180  # for everything to finish, once the faults have stopped
CALM_S_PER_COMMAND = 0.001  # more, since reports and the audit read the whole log
WORN_OUT = "Its worker died or lost the store in each of"


class Plan(Struct, frozen=True):
    """Play goes on until there have been so many commands and faults, or fails after `limit_s`.

    The `wallet` scenario counts calls to the wallet in place of commands.
    """

    seed: int
    commands: int
    faults: int
    scenario: str = "crashes"
    limit_s: int = LIMIT_S
    bugs: tuple[str, ...] = ()
    only: tuple[str, ...] = ()  # the kinds of fault, if not all
    apis: int = 2
    workers: tuple[tuple[str, ...], ...] = (("timers",), ("timers", "projector"), ("jobs",))

    @property
    def command_line(self):
        sizes = f"--seed {self.seed} --commands {self.commands} --faults {self.faults}"
        flags = [f" --bug {bug}" for bug in self.bugs] + [f" --only '{it}'" for it in self.only]
        return f"python -m tests.drills {self.scenario} {sizes}{''.join(flags)}"


def drill(plan, folder, tell=lambda line: None):
    scenario = SCENARIOS[plan.scenario]
    rig = scenario.rig(folder, plan.apis, plan.workers, plan.bugs, scenario.settings)
    with rig.running():
        return _Drill(plan, rig, tell).run()


class _Drill:
    def __init__(self, plan, rig, tell):
        self._plan, self._rig, self._tell = plan, rig, tell
        self._scenario = SCENARIOS[plan.scenario]
        self._room = rig.room(plan.seed)
        self._journal, self._struck, self._totals = self._room.journal, Counter(), Counter()
        self._began = time.monotonic()
        self._calm_s = CALM_S + CALM_S_PER_COMMAND * plan.commands
        self._give_up = self._began + plan.limit_s + self._calm_s
        self._deck, self._dealing = [], threading.Lock()

    def run(self):
        room, wallets = self._room, {}
        with self._noting_failure():
            self._play(room.opening())
            self._play_under_faults()
            self._tell("The faults have stopped. Waiting for rounds and reports, then checking.")
            self._give_up = time.monotonic() + self._calm_s
            self._play(room.draining())
            self._play(room.closing())
            self._play(self._reports())
            wallets = self._play(room.wallets())
            self._audit()
        self._read_outputs()
        log, may_recover = self._rig.house.log, self._scenario.may_recover
        findings, totals = room.check(log, wallets, may_recover)
        totals["replies dropped"] = sum(each.lost for each in self._rig.proxies + self._rig.to_apis)
        totals["seconds"] = round(time.monotonic() - self._began)
        intents = Counter(command.intent for command in self._journal.commands)
        plan, totals = self._plan, totals + self._totals
        return Verdict(plan.seed, plan.command_line, findings, totals, +self._struck, intents)

    def _play(self, bot, name="staff"):
        with Wire(self._rig, self._room.rng(f"wire/{name}"), self._give_up) as wire:
            return wire.play(bot)

    def _play_under_faults(self):
        plan, room, next_word = self._plan, self._room, self._began + 15
        bots = [self._thread(self._play, bot, n) for n, bot in enumerate(self._room.bots())]
        lanes = [self._thread(self._lane, number) for number in range(self._scenario.lanes)]
        try:
            while room.progress() < plan.commands or not self._has_struck_enough():
                so_far = f"{room.progress():,} {room.unit} and {self._struck.total()} faults"
                if time.monotonic() > self._began + plan.limit_s:
                    self._journal.note("out_of_time", f"Only {so_far} in {plan.limit_s} s.")
                    break
                if not all(lane.is_alive() for lane in lanes):
                    break  # its failure is a finding already
                if time.monotonic() > next_word:
                    self._tell(f"{time.monotonic() - self._began:.0f} s: {so_far}")
                    next_word += 15
                time.sleep(0.05)
        finally:
            self._room.is_open = False
            for lane in lanes:
                lane.join()
        for bot in bots:
            bot.join()

    def _has_struck_enough(self):
        return self._struck.total() >= self._plan.faults and 0 not in self._struck.values()

    def _lane(self, number):
        """Spreads the faults evenly over the commands."""
        plan, rng = self._plan, self._room.rng(f"lane/{number}")
        faults = self._scenario.faults(self._rig, self._room, rng)
        while self._room.is_open:
            done = self._room.progress() / plan.commands
            if self._struck.total() >= min(done, 1) * plan.faults or not self._room.players:
                time.sleep(0.02)
                continue
            with self._dealing:
                if not self._deck:
                    # The first deck has one of each, so that even a short drill has them all.
                    whole = faults.deck() if self._struck else faults.kinds
                    self._deck = rng.sample(names := list(plan.only or whole), len(names))
                name = self._deck.pop()
                self._struck[name] += 0
            while self._room.is_open:
                if faults.strike(name):
                    with self._dealing:
                        self._struck[name] += 1
                    break

    def _reports(self):
        """One that meets three faults may fail and say so. One asked for in calm may not."""
        room, journal = self._room, self._journal
        command = orders.report(room.operator, "ledger")
        last = (yield from journal.insist(lambda: command, room.rng("report")))["id"]
        for stream, _ in dict(self._rig.house.log.heads("report/")).items():
            id = stream.partition("/")[2]
            path = f"/v1/reports/{id}"
            while (report := (yield from journal.read(room.operator, path)))["ended_at"] is None:
                yield Pause(100)
            self._totals[f"reports {report['status']}"] += 1
            worn_out = id != last and WORN_OUT in (report["reason"] or "")
            if not worn_out and (report["status"] != "done" or (id == last and not report["ok"])):
                journal.note("report_failed", str(report)[:1000])

    def _audit(self):
        ran = finish(self._rig.command("audit", "--json"), self._calm_s)
        audit = json.loads(ran.stdout or "{}")
        findings, expected = audit.get("findings", []), self._scenario.corrected_findings
        found = {(finding["code"], finding.get("corrected")) for finding in findings}
        if ran.returncode or found != {(code, True) for code in expected}:
            self._journal.note("audit", f"Expected {list(expected)}: {findings[:5]} {ran.stderr}")
        self._totals["commits audited"] = audit.get("commits", 0)

    def _read_outputs(self):
        for part in self._rig.parts:
            if part.crashes:
                self._journal.note("crashed", f"{part.name} ended by itself, with {part.crashes}.")
            for line in part.output.read_text(errors="replace").splitlines():
                if "Traceback" in line or '"exception":' in line:
                    self._journal.note("traceback", f"{part.name}: {line[-1500:]}")

    def _thread(self, work, *given):
        def noted():
            with self._noting_failure():
                work(*given)

        thread = threading.Thread(target=noted, daemon=True)
        thread.start()
        return thread

    @contextmanager
    def _noting_failure(self):
        try:
            yield
        except Exception:
            self._journal.note("stopped", traceback.format_exc())
