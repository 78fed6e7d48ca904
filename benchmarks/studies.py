"""`make bench-studies`: how often whole studies of scripted authors claim a difference, with and without one."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

from harness.league.hosting import Host
from harness.matches.executor import Executor
from harness.models.model import Model
from harness.study.conduct import run_study
from harness.study.design import StudyRequest, design_study
from harness.study.findings import compare
from harness.study.groups import Groups
from harness.workspace.folder import Workspace
from sim.cache import digest_of
from tests.scripts import write_brief
from tests.study.authors import drawn

KEYS = "cycles: 1\nmax_gate_games: 200\nrivals: [erratic]"
SKILL, PLANTED = 0.6, 0.3
REPEATS, GAMES = 3, 256


def author(seed: int, lead: float, line: str) -> Model:
    model: Model = drawn(int(digest_of(str(seed), line)[:12], 16), SKILL + lead * ("-b-" in line))
    return model


def study(executor: Executor, seed: int, lead: float) -> tuple[bool, float]:
    with tempfile.TemporaryDirectory() as folder, Workspace.open(Path(folder)) as workspace:
        briefs = [write_brief(workspace.root, KEYS, name=name) for name in "ab"]
        design = design_study(workspace, StudyRequest(briefs, model="scripted", repeats=REPEATS, seed=seed))
        run_study(workspace, design, executor, author=partial(author, seed, lead))
        found = compare(Host(workspace, executor), Groups.of(design.study), GAMES)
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
