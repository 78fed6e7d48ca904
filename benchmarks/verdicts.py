"""`make bench-verdicts`: the CPU that the gate takes over real edits to a soccer brain, under each kind of pool.

A fixed pool is judged as release 0.1.0 judged it. The edits are a recorded author's drafts, submitted in order.
The CPU is that of the gate and of the measure stage, as the ledger has it, with every brain already compiled.
"""

import itertools
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from harness import shipped
from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.author.recorded import RecordedAuthor
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from harness.workflow.plan import Request, plan_line
from harness.workflow.start import run_line
from harness.workspace.brief import Brief, PoolKind
from harness.workspace.folder import Workspace
from harness.workspace.recording import Recording, read_recording
from harness.workspace.records import Verdict

RECORDING = shipped.RECORDINGS / "study" / "constrained-2.json"  # whose author wrote eight drafts that ran


@dataclass(frozen=True)
class Cost:
    verdicts: list[Verdict]
    cpu_seconds: list[float]  # for each verdict


def drafts_of(recording: Recording) -> list[str]:
    """Each of a recorded author's drafts that passed its guardrails, in order, rebuilt from its calls."""
    labelled: dict[str, str] = {}
    tried: dict[str, None] = {}
    incumbent = house_brains("soccer")["chaser"].source
    for cycle in recording.cycles:
        draft = incumbent
        for call, result in (pair for step in cycle.steps for pair in zip(step.turn.calls, step.results, strict=False)):
            said = {name: str(value) for name, value in (call.arguments or {}).items()}
            if result.failed:
                continue
            if call.name == "write_brain":
                draft = said["source"].rstrip("\n") + "\n"
            elif call.name == "edit_brain":
                draft = draft.replace(said["old"], said["new"])
            elif call.name == "restore_brain":
                draft = labelled.get(said.get("name", ""), incumbent)
            if "saved as " in result.text:
                labelled[result.text.partition("saved as ")[2].partition(",")[0]] = draft
            if "and runs" in result.text:
                tried[draft] = None
        incumbent = str(cycle.source) if cycle.outcome == "accepted" else incumbent
    return list(tried)


def compile_all(sources: Sequence[str], executor: Executor) -> None:
    house = [Player(name, brain) for name, brain in house_brains("soccer").items()]
    players = [*house, *(Player("edit", Brain(source)) for source in sources)]
    executor.play([Match("soccer", player, house[0], 2, 0, ticks=2) for player in players])


def judge(recording: Recording, sources: Sequence[str], pool: PoolKind, seed: int, executor: Executor) -> Cost:
    """Submit each source in turn to a new line, which plays no league."""
    brief = Brief(goal="Win.", gate_pool=pool)
    blank = recording.cycles[0].model_copy(update={"brief": brief, "steps": (), "notes": ()})
    cycles = tuple(blank.model_copy(update={"source": source}) for source in sources)
    author = RecordedAuthor(recording.model_copy(update={"cycles": cycles, "seed": seed}), brief)
    with tempfile.TemporaryDirectory() as folder, Workspace.open(Path(folder)) as workspace:
        plan = plan_line(workspace, Request(Path("edits"), budget_usd=Decimal(100), minutes=1e6), author, brief)
        run_line(workspace, replace(plan, in_study=True), executor)
        verdicts = [each.verdict for each in workspace.store.versions(plan.line.name)[1:] if each.verdict]
        bills = workspace.book.by_version()[plan.line.name]
    return Cost(verdicts, [bills[number].cpu_seconds for number in range(2, len(verdicts) + 2)])


def main(seeds: int) -> None:
    recording = read_recording(RECORDING)
    sources = drafts_of(recording)
    totals: dict[PoolKind, float] = {"growing": 0, "fixed": 0}
    with Executor() as executor:
        compile_all(sources, executor)
        for seed, pool in itertools.product(range(seeds), totals):
            cost = judge(recording, sources, pool, seed, executor)
            totals[pool] += sum(cost.cpu_seconds)
            print(f"A {pool} pool, with the seed {seed}: {sum(cost.cpu_seconds):.0f} CPU-seconds")
            for verdict, seconds in zip(cost.verdicts, cost.cpu_seconds, strict=True):
                gain, refusal = verdict.tested_gain or "", " ".join(verdict.breaches)
                print(
                    f"  {verdict.outcome:<13}{gain!s:>14}{verdict.games:>7,} games{seconds:>6.0f} s  {refusal}",
                    flush=True,
                )
    print(f"A growing pool takes {totals['growing'] / totals['fixed']:.2f} of a fixed one's CPU. The target is 0.33.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
