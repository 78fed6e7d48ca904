"""Writes a workspace, a recording and their reports with this checkout's code.

Run it once, at a release: `python -m tests.released.write tests/released/COMMIT`.
"""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.models.loopback import listening
from tests.models.wire import AnthropicServer, Fail, ResponsesServer, Say, Use
from tests.released.reports import COMMANDS, histories, reported
from tests.scripts import ALWAYS_TWO, HARNESS, PERFECT, STICKS, claim, cli

FOLDER = Path("/tmp/workspace")  # a workspace stores its own path, so that must say nothing about its writer
DATABASE = FOLDER / ".harness/workspace.sqlite"
BRIEFS = {
    "api": "guardrails: {no_recipe: true}",
    "heir": "start_from: api/v002",
    "relayed": "",
    "interrupted": "",
}
LAST_THREE = "def move(view):\n    return view.pile if view.pile < 4 else 1\n"
COUNT_TURNS = "def measure(game):\n    return len(game.pile)\n"
RELAY_REPLY = f"""I will finish when I can.
<tool name="write_brain"><source>{LAST_THREE}</source></tool>
<tool name="submit"><saw>Losses.</saw><changed>Finishes.</changed><predicts>Wins.</predicts><cites>m1</cites></tool>
"""


def harness(command, *words, **options):
    done = cli(FOLDER, *command.split(), *words, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def start(line, *words):
    command = [HARNESS, "run", "--brief", f"{line}.md", "--seed", "1", "--cycles", "1", "--workers", "1", *words]
    return subprocess.Popen(command, cwd=FOLDER, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def sql(statement):
    with contextlib.closing(sqlite3.connect(DATABASE)) as connection:
        return connection.execute(statement).fetchall()


def submitting(source, *calls):
    return Say("Done.", (*calls, Use("write_brain", {"source": source}), Use("submit", claim())), thought="Ready.")


def furnish():
    FOLDER.mkdir()
    shutil.copytree(Path(STICKS).parent, FOLDER / "sticks", ignore=shutil.ignore_patterns("crowd.py", "__pycache__"))
    (FOLDER / "harness.toml").write_text("[league]\ngames = 4\ngames_in_a_run = 2\nyardstick_games = 4\n")
    for name, keys in BRIEFS.items():
        (FOLDER / f"{name}.md").write_text(f"---\narena: sticks/game.py\n{keys}\n---\nWin more often.\n")
    (FOLDER / "mine.py").write_text(ALWAYS_TWO)
    harness("league add mine.py --arena sticks/game.py")


def write_api_lines():
    """`api` has a refused call, a refused read, a metric, a steer, and one accepted and one rejected version."""
    looking = (
        Use("read_brain", {"name": "expert"}),
        Use("experiment", {"code": COUNT_TURNS, "metric": "turns"}),
        Use("play", {"games": 4}),
        Use("note", {"hypothesis": "It misses the last sticks.", "kind": "lesson", "cites": ["m1"]}),
    )
    turns = iter([Fail(429), Say("I will look.", looking, "Hmm."), submitting(LAST_THREE), submitting(ALWAYS_TWO)])
    no_recipe = Say(calls=(Use("verdict", {"passage": ""}),))
    with listening(
        AnthropicServer(lambda body: no_recipe if '"verdict"' in json.dumps(body) else next(turns))
    ) as model:
        harness("run --brief api.md --seed 1 --cycles 1", *model)
        harness("steer api", "Look at the opening.")
        harness("run --brief api.md --cycles 2", *model)
    harness("steer api", "Look at the middle of the game.")
    harness("record api --out recording.json")
    harness("run --brief api.md --model replay:recording.json")
    with listening(ResponsesServer(lambda body: submitting(PERFECT))) as model:
        harness("run --brief heir.md --seed 2 --cycles 1", *model)
        harness("compare relayed.md --vary max_turns=5,6 --repeats 1 --cycles 1 --games 4 --seed 1", *model)


def write_relay_line():
    with start("relayed", "--model", "relay") as run:
        harness("relay next")
        harness("relay reply", stdin=RELAY_REPLY)
    assert run.returncode == 0


def write_learners_line():
    harness("league retire gatekeeper schemer anchor mirror drifter bull swimmer --arena passrush")
    harness("train tabular --role guard --rivals beeline --budget 0.01 --cycles 1 --steps 12 --seed 1")


def write_interrupted_line():
    """Its second call is killed in flight, then asked again and paid for, but never reaches the transcript.

    Returns the provider's side: the last request that it answered, and the thoughts that it signed.
    """

    def turns():
        yield Say("I will count.", (Use("write_brain", {"source": PERFECT}),), thought="Multiples of four lose.")
        run.kill()
        yield Fail(500)
        yield Say("I will test it.", (Use("play", {"games": 4}),), thought="A few games will show it.")

    server = AnthropicServer(turns())
    with listening(server) as model:
        run = start("interrupted", *model)
        run.wait()
        sql("CREATE TRIGGER stop BEFORE INSERT ON steps BEGIN SELECT RAISE(ABORT, 'stopped'); END")
        assert start("interrupted", *model).wait() == 1
        sql("DROP TRIGGER stop")
    return {"last_request": server.bodies[-1], "thoughts": server._thoughts}


def pack(path):
    """Zipped, so that no command, linter or ignore rule can touch the original."""
    for database in DATABASE.parent.glob("*.sqlite"):
        with contextlib.closing(sqlite3.connect(database)) as connection:
            connection.execute("VACUUM")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(FOLDER.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(FOLDER))


def main(out):
    furnish()
    write_learners_line()
    write_api_lines()
    write_relay_line()
    harness("league round --rounds 2")
    provider = write_interrupted_line()
    out.mkdir()
    shutil.move(FOLDER / "recording.json", out)
    pack(out / "workspace.zip")
    reports = {"history": histories(FOLDER, [name for (name,) in sql("SELECT name FROM lines")])}
    reports |= {command: reported(FOLDER, command) for command in COMMANDS}
    for name, content in {"reports": reports, "provider": provider}.items():
        (out / f"{name}.json").write_text(json.dumps(content, indent=1) + "\n")
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
