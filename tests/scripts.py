"""Scripted authors and short ways to run them."""

import os
import subprocess
import sys
from pathlib import Path

from harness.models.conversation import ToolCall, Turn
from harness.models.naming import RELAY_LIMITS
from harness.models.token_estimates import estimated_reply
from harness.run.progress import Watcher
from harness.workflow.plan import Request, make_plan
from harness.workflow.start import run_line
from ledger.price_list import find_prices

STICKS = str(Path(__file__).with_name("sticks") / "game.py")
CROWD = str(Path(__file__).with_name("sticks") / "crowd.py")
PIG = str(Path(__file__).parents[1] / "examples/pig/game.py")
HARNESS = str(Path(sys.executable).with_name("harness"))
PERFECT = "def move(view):\n    return max(view.pile % 4, 1)\n"
ALWAYS_TWO = "def move(view):\n    return 2\n"


def call(tool, /, **arguments):
    return tool, arguments


def claim(changed="A new brain."):
    return {"saw": "Losses.", "changed": changed, "predicts": "Wins.", "cites": ["m1"]}


def submitting(source, summary="A new brain."):
    return [call("write_brain", source=source), call("submit", **claim(summary))]


class Script:
    """Each turn is a list of calls, a whole Turn, or an exception to raise."""

    name, limits, prices = "scripted", RELAY_LIMITS, find_prices("4,20")

    def __init__(self, *turns):
        self.turns, self.heard = list(turns), []

    def answer(self, conversation, max_output_tokens):
        self.heard.append(conversation)
        turn = self.turns.pop(0)
        if isinstance(turn, BaseException):
            raise turn
        if not isinstance(turn, Turn):
            calls = [ToolCall(id=f"{len(self.heard)}_{n}", name=name, arguments=a) for n, (name, a) in enumerate(turn)]
            turn = Turn(calls=calls)
        return estimated_reply(conversation, turn)

    def results(self, turn):
        """Without any reminder."""
        message = self.heard[turn].message
        return [result.text.removesuffix(f"\n\n{message.reminder}") for result in message.results]


class Listener(Watcher):
    """Keeps what the user would be shown."""

    def __init__(self):
        self.notices, self.calls = [], []

    def notice(self, text):
        self.notices.append(text)

    def call(self, progress):
        self.calls.append(progress)


def write_brief(folder, keys="", goal="Win more often.", arena=STICKS, name="line"):
    path = folder / f"{name}.md"
    path.write_text(f"---\narena: {arena}\n{keys}\n---\n{goal}\n")
    return path


def run(workspace, executor, brief, author=None, watcher=None, **request):
    request = {"cycles": 1, "seed": 1, "model": author and author.name} | request
    return run_line(workspace, make_plan(workspace, Request(brief, **request)), executor, watcher, author)


def cli(folder, *words, stdin="", **environment):
    command = [HARNESS, *map(str, words)]
    return subprocess.run(
        command, cwd=folder, input=stdin, env=os.environ | environment, capture_output=True, text=True, timeout=400
    )
