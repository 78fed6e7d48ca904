"""`make bench-studies`: how often whole studies of scripted authors claim a difference, with and without one."""

import argparse
import random
import tempfile
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.ledger import MODEL, STICKS
from harness.evaluation.league.runner import LeagueRunner
from harness.matches.executor import Executor
from harness.models.conversation import Conversation, ToolCall, Turn
from harness.models.model import Limits, Model, Reply
from harness.models.token_estimates import estimated_reply
from harness.workflow.study.design import StudyRequest, design_study
from harness.workflow.study.findings import compare
from harness.workflow.study.groups import Groups
from harness.workflow.study.runner import run_study
from harness.workspace.folder import Workspace
from ledger.price_list import find_prices
from ledger.prices import Prices

BRIEF = f"---\narena: {STICKS}\ncycles: 1\nmax_gate_games: 200\nrivals: [erratic]\n---\nWin more often."
SKILL, SPREAD, PLANTED = 0.15, 0.03, 0.5  # above about 0.6, more skill scores no more against the yardstick
REPEATS, GAMES = 3, 256


@dataclass
class Scripted:
    """Writes a brain that makes the best move with the chance `skill`."""

    skill: float
    name: str = "scripted"
    prices: Prices = field(default_factory=lambda: find_prices(MODEL))
    limits: Limits = field(default_factory=Limits)

    def answer(self, conversation: Conversation, max_output_tokens: int) -> Reply:
        source = f"def move(view):\n    return max(view.pile % 4, 1) if view.rng.random() < {self.skill:.4f} else 1"
        write = ToolCall(id="a", name="write_brain", arguments={"source": source})
        submit = ToolCall(id="b", name="submit", arguments=dict.fromkeys(("saw", "changed", "predicts", "cites"), "m1"))
        return estimated_reply(conversation, Turn(calls=(write, submit)))


def author(seed: int, lead: float, line: str) -> Model:
    return Scripted(random.Random(f"{seed} {line}").gauss(SKILL + lead * ("-b-" in line), SPREAD))


def study(executor: Executor, seed: int, lead: float) -> tuple[bool, float]:
    with tempfile.TemporaryDirectory() as folder, Workspace.open(Path(folder)) as workspace:
        for brief in (briefs := [workspace.root / "a.md", workspace.root / "b.md"]):
            brief.write_text(BRIEF)
        design = design_study(workspace, StudyRequest(briefs, model="scripted", repeats=REPEATS, seed=seed))
        run_study(workspace, design, executor, author=partial(author, seed, lead))
        found = compare(LeagueRunner(workspace, executor), Groups.of(design.study), GAMES)
    return found.is_claimed(found.contrasts[0]), found.contrasts[0].difference.mean


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--studies", type=int, default=60, help="With identical arms. A third as many are planted.")
    most = parser.parse_args().studies
    with Executor() as executor:
        for name, lead, seeds in (("Planted", PLANTED, range(most // 3)), ("Identical", 0.0, range(most, 2 * most))):
            started = time.monotonic()
            claims, gaps = zip(*(study(executor, seed, lead) for seed in seeds), strict=True)
            print(
                f"{name}: {sum(claims)} of {len(claims)} studies claim a difference. The mean gap is "
                f"{sum(gaps) / len(gaps):+.2f}, and a study takes {(time.monotonic() - started) / len(gaps):.1f} s.",
                flush=True,
            )


if __name__ == "__main__":
    main()
