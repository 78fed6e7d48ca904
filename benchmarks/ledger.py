"""`make bench-ledger`: the ledger's commands at 100,000 entries, and what a 200-cycle line stores."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from harness.matches.executor import Executor
from harness.models.conversation import AUTHOR, Conversation, Message, ToolCall, ToolResult, Turn
from harness.models.model import Limits, Reply
from harness.models.reported_usage import anthropic_usage
from harness.models.token_estimates import estimated_reply
from harness.workflow.plan import Request, make_plan
from harness.workflow.start import run_line
from harness.workspace.brief import Brief
from harness.workspace.folder import DATABASE, Workspace
from harness.workspace.records import Line, Step, Version
from ledger.budget import WorstCase
from ledger.entries import Call, Charge, Receipt
from ledger.price_list import find_prices
from ledger.prices import Prices
from ledger.usage import Usage

HARNESS = Path(sys.executable).with_name("harness")
STICKS = Path(__file__).parents[1] / "tests" / "sticks" / "game.py"
MODEL = "anthropic:claude-sonnet-5-6"
RATES = find_prices(MODEL).rates()
BRIEF = Brief(goal="Win more often.")
PLENTY = Decimal(10**6)
# Each turn and each set of games is a reservation and its settlement: 100 × 10 × 2 × (40 + 10) entries.
LINES, CYCLES, TURNS, GAME_SETS = 100, 10, 40, 10
LONG_LINE = 200
RUNS = 3
COMMANDS = {
    "show": "1 s",
    "show --by stage --json": "1 s",
    "audit": "10 s",
    "export": "",
}


def fill(workspace: Workspace) -> None:
    with workspace.transaction():
        for name in (f"line-{number}" for number in range(LINES)):
            workspace.store.add_line(Line(name=name, arena="soccer", role="team", seed=1))
            for number in range(2, CYCLES + 2):
                version = workspace.store.save(Version(line=name, number=number, brief=BRIEF, proposed="submitted"))
                for turn in range(TURNS):
                    add_turn(workspace, version, turn)
                for charge in [Charge(name, number, "gate", "games")] * GAME_SETS:
                    workspace.book.charge_cpu(charge, 2.5, workspace.book.reserve_cpu(charge, 70, PLENTY))


def add_turn(workspace: Workspace, version: Version, number: int) -> None:
    call = Call(Charge(version.line, version.number, "propose", AUTHOR), MODEL, number, "5m")
    raw = {"input_tokens": 3, "cache_read_input_tokens": 900 * number, "cache_creation_input_tokens": 900}
    raw["output_tokens"] = 400
    turn = Turn(calls=(ToolCall(id="a", name="write_brain", arguments={"source": "x = 1\n" * 200}),))
    reservation = workspace.book.reserve(call, WorstCase(RATES, Usage(50_000), 4096, 4096), PLENTY)
    workspace.book.settle(reservation, Receipt(anthropic_usage(raw, "5m"), RATES, raw), turn.model_dump_json())
    step = Step(message=Message(), turn=turn, results=(ToolResult(call_id="a", text="The draft is saved."),))
    workspace.store.save_step(version, number, step)


def timed(folder: Path, command: str) -> tuple[float, float]:
    """Wall and CPU seconds, start-up included."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([HARNESS, "ledger", *command.split()], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def commands(folder: Path) -> None:
    with Workspace.open(folder) as workspace:
        fill(workspace)
        [entries] = workspace.connection.execute("SELECT COUNT(*) FROM ledger_entries").fetchone()
    print(f"{entries:,} entries in {LINES * CYCLES:,} versions. Medians of {RUNS} runs:")
    for command, target in COMMANDS.items():
        wall, cpu = map(statistics.median, zip(*(timed(folder, command) for _ in range(RUNS)), strict=True))
        print(f"  harness ledger {command:<24}{wall:6.2f} s {cpu:6.2f} s of CPU   {target and 'target'} {target}")


@dataclass
class Plodder:
    """Submits the incumbent as it is, so that a cycle has every stage but few games."""

    name: str = "plodder"
    prices: Prices = field(default_factory=lambda: find_prices(MODEL))
    limits: Limits = field(default_factory=Limits)

    def answer(self, conversation: Conversation, max_output_tokens: int) -> Reply:
        call = ToolCall(
            id="a",
            name="submit",
            arguments={"saw": "-", "changed": "No change. " * 100, "predicts": "-", "cites": ["m1"]},
        )
        return estimated_reply(conversation, Turn(calls=(call,)))


def long_line(folder: Path) -> None:
    with Workspace.open(folder) as workspace, Executor(workers=1) as executor:
        (brief := folder / "long.md").write_text(f"---\narena: {STICKS}\n---\nWin more often.\n")
        plan = make_plan(workspace, Request(brief, Plodder.name, budget_usd=PLENTY, cycles=LONG_LINE, seed=1))
        run_line(workspace, plan, executor, model=Plodder())
        cycles = len(workspace.store.versions("long")) - 1
    print(f"A line of {cycles} cycles: {megabytes(workspace.state, DATABASE):.1f} MB")


def megabytes(folder: Path, database: str) -> float:
    return sum(file.stat().st_size for file in folder.glob(f"{database}*")) / 1e6


if __name__ == "__main__":
    for part in (commands, long_line):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
