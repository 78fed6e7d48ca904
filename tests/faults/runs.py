"""`harness run` in a process of its own, with an author that can be asked anything twice."""

import json
import os
import re
import subprocess

from tests.models.wire import Say, Use
from tests.scripts import ALWAYS_TWO, HARNESS, PERFECT, claim, cli

RUN = ("run", "--brief", "line.md", "--seed", "1", "--workers", "1")


def author(body):
    """A function of the request alone. It takes three turns a cycle, and writes a better brain in the second."""
    sent = json.dumps(body)
    if '"verdict"' in sent:
        return Say(calls=(Use("verdict", {"passage": ""}),))
    cycle = 2 if "Brain 1 is done" in sent else 1
    turns = [
        (
            Use("note", {"hypothesis": f"Starting brain {cycle}."}),
            Use("write_brain", {"source": (ALWAYS_TWO, PERFECT)[cycle - 1]}),
        ),
        (Use("play", {"games": 16}), Use("note", {"hypothesis": f"Played brain {cycle}."})),
        (Use("submit", claim(f"Brain {cycle} is done")),),
    ]
    turn = len(set(re.findall(r"This is turn \d", sent)))
    return Say(f"This is turn {turn}.", turns[turn], thought="Hmm. " * (20 * cycle + turn))


def start(folder, *words, stdin=subprocess.DEVNULL, **environment):
    command, env = [HARNESS, *RUN, *map(str, words)], os.environ | environment
    return subprocess.Popen(
        command, cwd=folder, env=env, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def read_until(process, words):
    assert any(words in line for line in process.stdout), f"The run ended without printing {words!r}"


def reported(folder, *words):
    return json.loads(cli(folder, *words, "--json").stdout)


def entries(folder):
    return [json.loads(line) for line in cli(folder, "ledger", "export", "--format", "jsonl").stdout.splitlines()]
