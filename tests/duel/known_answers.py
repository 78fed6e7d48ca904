"""`make bench-answers`: how often the whole gate accepts versions of Duel's brains, whose true worth is known."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.matches.executor import Executor
from harness.workspace.folder import Workspace
from tests.duel.authors import SMALLEST_GAIN, brain, run_duel

CYCLES = 5


@dataclass(frozen=True)
class Case:
    name: str
    source: Callable[[int], str]  # of the nth candidate
    start: str | None = None
    keys: str = ""
    lines: float = 0.25  # as a share of the most


CASES = (
    Case("Counters its parent, and slides downhill", lambda n: brain(-0.5 * n, n % 3)),
    Case("Goes round in circles", lambda n: brain(0.001 * n, n % 3), keys="rivals: [rock, paper, scissors]"),
    Case("The same, with no rival that shows it", lambda n: brain(0.001 * n, n % 3)),
    Case("Memorises its rival", lambda n: brain(0.001 * n, "(view.round + 1) % 3"), brain(), "rivals: rota"),
    Case("Changes nothing that matters", lambda n: brain(0.001 * n), brain(), lines=1),
)


def accepted(case: Case, pool: str, lines: int, executor: Executor) -> str:
    count = 0
    for seed in range(lines):
        with tempfile.TemporaryDirectory() as folder, Workspace.open(Path(folder)) as workspace:
            sources = [case.source(n + 1) for n in range(CYCLES)]
            verdicts = run_duel(workspace, executor, sources, f"{case.keys}\ngate_pool: {pool}", case.start, seed=seed)
        count += sum(each.outcome == "accepted" for each in verdicts)
    return f"{count} of {lines * CYCLES}"


def steady_gains_accepted(pool: str, lines: int, executor: Executor) -> str:
    """Each candidate is better than the incumbent by exactly the smallest gain, whatever became of the one before."""
    count = 0
    for seed in range(lines):
        with tempfile.TemporaryDirectory() as folder, Workspace.open(Path(folder)) as workspace:
            steps = 0
            for cycle in range(CYCLES):
                source = brain(SMALLEST_GAIN * (steps + 1) + 0.0001 * cycle)
                [verdict] = run_duel(workspace, executor, [source], f"gate_pool: {pool}", brain(), seed=seed)
                steps += verdict.outcome == "accepted"
        count += steps
    return f"{count} of {lines * CYCLES}"


def main(lines: int) -> None:
    print(f"{'Versions accepted, in a line that':<44}{'growing pool':>14}{'fixed pool':>14}")
    with Executor() as executor:
        for case in CASES:
            growing = accepted(case, "growing", max(round(lines * case.lines), 1), executor)
            print(
                f"{case.name:<44}{growing:>14}{accepted(case, 'fixed', max(lines // 10, 1), executor):>14}", flush=True
            )
        growing, fixed = (
            steady_gains_accepted("growing", lines, executor),
            steady_gains_accepted("fixed", max(lines // 10, 1), executor),
        )
        print(f"{'Gains the smallest gain in every cycle':<44}{growing:>14}{fixed:>14}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
