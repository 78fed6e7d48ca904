"""`make soak`: kills runs at seeded random moments, and checks each against a provider that keeps its own bill.

    python -m tests.faults.soak [KILLS [FIRST_SEED]]

A moment is a line of the run's output and a delay after it, so that kills fall on work and not on imports.
"""

import itertools
import operator
import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from harness.workspace.folder import Workspace
from tests.faults.runs import RUN, author, entries, start
from tests.models.loopback import listening
from tests.models.wire import SERVERS, price_of
from tests.scripts import cli, write_brief

SECONDS_AN_EVENT = 0.01
LONGEST_DELAY = 0.1
TABLE, FINISHED = "Gain at the gate", "has had its cycles"  # as a run ends


@dataclass(frozen=True)
class Trial:
    kills: list[str]  # the stage in which each fell
    calls_in_flight: int
    calls_lost: int  # those of them that the provider billed
    games_in_flight: int


class Soak:
    """Every killed run must end as one that was left alone did."""

    def __init__(self, scratch):
        self._scratch = scratch
        folder = self._folder("undisturbed")
        with listening(SERVERS["compatible"](author)) as model:
            self._lines = finish(folder, model).partition("Bill:")[0].count("\n")
        self._outcome = outcome(folder)

    def trial(self, seed, most_kills):
        """One run, killed and started again until it gets to its end."""
        folder, chance = self._folder(seed), random.Random(seed)
        server, kills = [*SERVERS.values()][seed % len(SERVERS)](author), []
        with listening(server, SECONDS_AN_EVENT) as model:
            while len(kills) < most_kills and (stage := self._kill(folder, model, chance)):
                kills.append(stage)
            if len(kills) == most_kills:
                finish(folder, model)
        audit = cli(folder, "ledger", "audit")
        assert audit.returncode == 0, audit.stdout + audit.stderr
        assert not server.complaints, server.complaints
        assert outcome(folder) == self._outcome
        return Trial(kills, *compare_bills(entries(folder), server, len(kills)))

    def _kill(self, folder, model, chance):
        """Returns the stage, or None if the run finished first."""
        with start(folder, *model) as run:
            seen = "".join(itertools.islice(run.stdout, chance.randint(1, self._lines // 3)))
            time.sleep(LONGEST_DELAY * chance.random() ** 2)
            if TABLE not in seen:
                run.kill()
            seen += run.stdout.read()
        assert run.returncode == -signal.SIGKILL or (run.returncode == 0 and FINISHED in seen), seen
        return None if TABLE in seen else ["start", *re.findall(r"^Cycle \d+ of \d+: (\w+)", seen, re.M)][-1]

    def _folder(self, name):
        (folder := self._scratch / str(name)).mkdir()
        write_brief(folder, "cycles: 2\nguardrails: {no_recipe: true}")
        return folder


def finish(folder, model):
    ended = cli(folder, *RUN, *model)
    assert ended.returncode == 0 and FINISHED in ended.stdout, ended.stdout + ended.stderr
    return ended.stdout


def outcome(folder):
    with Workspace.open(folder) as workspace:
        store = workspace.store
        versions = store.versions("line")
        steps = [step for version in versions for step in store.steps(version)]
        assert all([each.id for each in step.turn.calls] == [each.call_id for each in step.results] for step in steps)
        verdicts = [(each.brain, each.verdict.model_dump(exclude={"think_us"}), each.finished) for each in versions]
        league = workspace.connection.execute("SELECT round, fixture, outcome FROM matches ORDER BY 1, 2").fetchall()
        return verdicts, store.notes("line"), len(steps), league


def compare_bills(ledger, server, kills):
    """Call by call and to the picodollar. What else the provider billed must be covered by a marked reservation."""
    answered = Counter(Decimal(entry["usd"]) for entry in ledger if entry["kind"] == "call")
    billed = Counter(map(price_of, server.charges))
    marked = [entry for entry in ledger if entry["on_bill"] and entry["estimated"]]
    in_flight = [Decimal(entry["usd"]) for entry in marked if entry["kind"] == "reservation"]
    lost = [*(billed - answered).elements()]
    assert answered <= billed, "The ledger has a call that the provider did not bill"
    assert len(lost) <= len(in_flight) <= len(marked) <= kills, (lost, marked)
    assert all(map(operator.le, sorted(lost, reverse=True), sorted(in_flight, reverse=True))), (lost, in_flight)
    return len(in_flight), len(lost), len(marked) - len(in_flight)


def main(kills=50, first_seed=0):
    started, trials = time.monotonic(), []
    with tempfile.TemporaryDirectory() as scratch:
        soak = Soak(Path(scratch))
        while left := kills - sum(len(each.kills) for each in trials):
            seed = first_seed + len(trials)
            trials.append(soak.trial(seed, left))
            print(f"Seed {seed} passed: {trials[-1]}", flush=True)
    stages = Counter(stage for each in trials for stage in each.kills)
    print(f"{kills} kills: " + ", ".join(f"{count} in {stage}" for stage, count in stages.items()) + ".")
    print(f"All {len(trials)} runs finished, passed the audit and matched the provider's bill.")
    print(
        f"Left as uncertain: {sum(each.calls_in_flight for each in trials)} calls, of which the provider billed "
        f"{sum(each.calls_lost for each in trials)}, and {sum(each.games_in_flight for each in trials)} sets of games."
    )
    print(f"{time.monotonic() - started:.0f} s, and {sum(os.times()[:4]):.0f} s of CPU.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
