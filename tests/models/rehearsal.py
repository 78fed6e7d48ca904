"""`make rehearse`: the README's paid example, against a provider on loopback that plays the default recording's turns.

    python -m tests.models.rehearsal [PROVIDER [TOKENS_A_SECOND [OPTION...]]]

Each turn has 10,000 to 40,000 tokens of thinking added, by its size. Every tool call runs for real. The recorded brain
meets the brief's `max_think_us` only on a processor with AVX-512.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from harness import shipped
from harness.workspace.recording import read_recording
from tests.faults.runs import entries, reported
from tests.models.hosts import HOSTS
from tests.models.loopback import listening
from tests.models.wire import Say, Use
from tests.scripts import HARNESS, cli

LEAST_THINKING, MOST_THINKING = 10_000, 40_000


def recorded_cycle():
    return read_recording(shipped.RECORDINGS / "open.json").cycles[0]


def recorded_turns():
    turns = [step.turn for step in recorded_cycle().steps]
    return [Say(turn.text, tuple(Use(call.name, call.arguments) for call in turn.calls)) for turn in turns]


def with_thinking(turns):
    least, most = min(turn.tokens for turn in turns), max(turn.tokens for turn in turns)
    more = [(turn.tokens - least) * (MOST_THINKING - LEAST_THINKING) // (most - least) for turn in turns]
    return [replace(turn, thinking_tokens=LEAST_THINKING + each) for turn, each in zip(turns, more, strict=True)]


class Player:
    """Plays the same turns in every conversation, and repeats one that was cut off. It heeds no reminder."""

    def __init__(self, turns):
        self._turns, self._next = turns, 0

    def __call__(self, body):
        if "verdict" in json.dumps(body["tools"][0]) and len(body["tools"]) == 1:
            return Say(calls=(Use("verdict", {"passage": ""}),), thinking_tokens=500)
        history = [each for each in body.get("messages") or body["input"] if each.get("role") != "system"]
        if len(history) == 1:
            self._next = 0
        turn = self._turns[self._next]
        if turn.tokens < (body.get("max_tokens") or body["max_output_tokens"]):
            self._next += 1
        return turn


def rehearse(folder, server, *options, seconds_an_event=0.0, output=subprocess.PIPE):
    """Runs the example, checks its outcome and its bill, and returns what it printed."""
    with listening(server, seconds_an_event) as model:
        command = [HARNESS, "run", "--brief", "briefs/open.md", *model, *options]
        run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, text=True, check=True)
    assert not server.complaints, server.complaints
    assert "open/v002" in cli(folder, "league", "table").stdout
    tokens_usd = sum(Decimal(entry["usd"]) for entry in entries(folder) if entry["model"])
    assert tokens_usd == server.bill_usd, (tokens_usd, server.bill_usd)
    assert cli(folder, "ledger", "audit").returncode == 0
    return run.stdout


def main(provider="anthropic", tokens_a_second="60", *options):
    server = HOSTS[provider](Player(with_thinking(recorded_turns())))
    server.tokens_an_event = 60
    server.tokens_a_second = int(tokens_a_second)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(shipped.BRIEFS, Path(folder, "briefs"))
        rehearse(folder, server, "--budget", "2", *options, seconds_an_event=60 / server.tokens_a_second, output=None)
        total = reported(folder, "ledger", "show")["total_usd"]
    assert total <= 2
    print(f"\nopen/v002 is in the league. {len(server.charges)} calls cost ${server.bill_usd}, on both bills.")


if __name__ == "__main__":
    main(*sys.argv[1:])
