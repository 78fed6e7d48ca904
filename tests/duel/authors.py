"""Brains and scripted lines for Duel, whose true gains are known."""

from pathlib import Path

from tests.scripts import Script, run, submitting, write_brief

DUEL = str(Path(__file__).with_name("game.py"))
SMALLEST_GAIN = 0.3


def brain(skill=0.0, stance=3, padding=0, first=""):
    """`padding` is a number of lines that do nothing, and `first` is a line to run before the move."""
    idle = "".join(f"    unused_{number} = {number}\n" for number in range(padding))
    return f"def move(view):\n{idle}    {first or 'pass'}\n    return {skill:.5f}, {stance}\n"


def run_duel(workspace, executor, sources, keys="", start=None, name="line", seed=1, watcher=None):
    """Submit each source in turn, with no challengers unless the keys ask, and return the versions' verdicts."""
    if start:
        (workspace.root / f"{name}.py").write_text(start)
        keys += f"\nstart_from: {name}.py"
    keys += "" if "challenger_cycles" in keys else "\nchallenger_cycles: false"
    keys += "" if "rivals" in keys else "\nrivals: neutral"
    done = workspace.store.count_versions(name) or 1
    brief = write_brief(workspace.root, keys, arena=DUEL, name=name)
    author = sources if isinstance(sources, Script) else Script(*map(submitting, sources))
    cycles = (
        done - 1 + sum(any(call[0] == "submit" for call in turn) for turn in author.turns if isinstance(turn, list))
    )
    run(workspace, executor, brief, author, watcher, cycles=cycles, seed=seed, budget_usd=1000)
    return [each.verdict for each in workspace.store.versions(name)[done:]]


def outcomes(verdicts):
    return [each.outcome for each in verdicts]
