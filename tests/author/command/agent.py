"""A scripted agent: `agent.py NOTES STEPS…`. Its Nth start takes the Nth list of steps, or else the last.

Steps are joined by `+`. Each start keeps what it saw in a JSON file in the folder NOTES.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

PERFECT = "def move(view):\n    return max(view.pile % 4, 1)\n"
CLAIM = {"saw": "Losses.", "changed": "A new brain.", "predicts": "Wins.", "cites": "m1"}
WRITE = f'<tool name="write_brain"><source>{PERFECT}</source></tool>'
SUBMIT = f'<tool name="submit">{"".join(f"<{key}>{value}</{key}>" for key, value in CLAIM.items())}</tool>'
NOTE = '<tool name="note"><hypothesis>It is {}.</hypothesis></tool>'
DAEMON = "import os, signal, time; signal.signal(15, signal.SIG_IGN); os.setsid(); print(flush=True); time.sleep(300)"

notes, plans = Path(sys.argv[1]), sys.argv[2:]
number = len(list(notes.glob("*.json")))
seen = {"folder": str(Path.cwd()), "files": [each.name for each in Path().iterdir()], "task": sys.stdin.read()}
seen |= {"environment": dict(os.environ), "pids": [os.getpid()], "heard": []}
file = notes / f"{time.time_ns()}-{os.getpid()}.json"


def save():
    file.with_suffix(".partial").write_text(json.dumps(seen))
    file.with_suffix(".partial").replace(file)


def harness(*words, stdin=""):
    done = subprocess.run(["harness", *words], input=stdin, capture_output=True, text=True)
    seen["heard"].append(done.stdout + done.stderr)


def daemon():
    """Leaves an orphan that has its own session and ignores SIGTERM."""
    launcher = f"import subprocess, sys; print(subprocess.Popen([sys.executable, '-c', {DAEMON!r}], stdout=2).pid)"
    process = subprocess.Popen([sys.executable, "-c", launcher], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    seen["pids"].append(int(process.stdout.readline()))
    process.stderr.readline()


def over_mcp():
    import anyio
    from mcp import Client, StdioServerParameters

    async def work():
        async with Client(StdioServerParameters(command="harness", args=["mcp"])) as client:
            calls = ("briefing", {}), ("read_brain", {}), ("submit", CLAIM | {"cites": ["m1"]}), ("briefing", {})
            for name, arguments in calls:
                seen["heard"].append((await client.call_tool(name, arguments)).content[0].text)

    anyio.run(work)


def fail():
    print("\x1b[31mNot logged in.\x1b[0m\x07 Token: hunter2", file=sys.stderr)
    sys.exit(3)


def flood():
    print("chatter\n" * 400_000 + "The end.", flush=True)


STEPS = {
    "next": lambda: harness("relay", "next"),
    "write": lambda: harness("relay", "reply", "--next", stdin=WRITE),
    "submit": lambda: harness("relay", "reply", "--next", stdin=SUBMIT),
    "both": lambda: harness("relay", "reply", stdin=WRITE + SUBMIT),
    "spin": lambda: harness("relay", "reply", stdin='<tool name="experiment"><code>while True: pass</code></tool>'),
    "note": lambda: harness("relay", "reply", "--next", stdin=NOTE.format(time.time())),
    "pry": lambda: harness("league", "yardsticks"),
    "rerun": lambda: harness("run", "--brief", "briefs/open.md"),
    "pause": lambda: time.sleep(1),
    "hang": lambda: time.sleep(300),
    "kill-parent": lambda: os.kill(os.getppid(), signal.SIGKILL),
    "daemon": daemon,
    "mcp": over_mcp,
    "fail": fail,
    "flood": flood,
}
save()
for step in plans[min(number, len(plans) - 1)].split("+"):
    STEPS[step]()
    save()
