import json
import re

import pytest

from harness import shipped
from harness.arenas import showcase
from harness.arenas.registry import house_brains
from harness.history import history
from harness.models.naming import open_model
from harness.settings import LeagueSettings, Settings
from harness.workspace.recording import read_recording
from sim.soccer.arena import TEAM
from tests.models.wire import SERVERS, Say, Use
from tests.scripts import Script, claim, run, submitting, write_brief

HOUSE = house_brains("soccer")
SECRETS = [*TEAM.yardsticks, "yardstick", "defendersandattackers"]
SEALED = (*TEAM.yardsticks, "planner")


def sealed_lines():
    public = "".join(brain.source for name, brain in HOUSE.items() if name not in SEALED)
    lines = {line.strip() for name in SEALED for line in HOUSE[name].source.splitlines()}
    return [line for line in lines if len(line) > 45 and line not in public and "import" not in line]


def leaks(sent):
    return [line for line in sealed_lines() if json.dumps(line)[1:-1] in sent] + [
        word for word in SECRETS if word in sent.lower()
    ]


@pytest.mark.slow
def test_nothing_sent_in_a_whole_soccer_run_holds_sealed_code_or_a_yardstick(workspace, executor, tmp_path):
    peeking = f"def move(view):\n    raise ValueError(open({str(shipped.BRAINS / 'soccer/planner.py')!r}).read())\n"
    submit = Use("submit", claim("Done."))
    server = SERVERS["anthropic"](
        [
            Say("", (Use("write_brain", {"source": HOUSE["snooker"].source}), submit)),
            Say(
                "",
                (
                    *(Use(tool, {"name": "planner"}) for tool in ("read_brain", "restore_brain")),
                    Use("read_brain", {"name": "x"}),
                    Use("play", {"opponents": ["x"]}),
                    Use("look", {"opponent": "planner"}),
                    Use("experiment", {"code": "print(lab.play('planner', games=1, ticks=9)); lab.source('planner')"}),
                    Use("search_notes", {"words": "v00"}),
                    Use("write_brain", {"source": peeking}),
                ),
            ),
            Say("", (submit,)),
        ]
    )
    workspace.use_settings(Settings(league=LeagueSettings(games_in_a_run=2, yardstick_games=4)))
    model = open_model(server.model, Settings(), server.url, server.price, server.client())
    run(workspace, executor, write_brief(tmp_path, "rivals: [wall, planner]", arena="soccer"), model, cycles=2)
    # Any short word turns up in base 64.
    sent, images = re.subn(r'"data": "iVBOR[\w+/=]+"', "", json.dumps(server.bodies, ensure_ascii=False))
    assert images
    assert "PermissionError" in sent and "snooker" not in sent
    assert leaks(sent) == [] != leaks(json.dumps(HOUSE["planner"].source))
    held_out = [str(score) for each in history(workspace, "line") for score in each.yardsticks.values()]
    assert len(held_out) == 8 and not any(score in sent for score in held_out)


def test_a_near_copy_of_a_sealed_brain_is_refused_without_naming_it(workspace, executor, tmp_path):
    copy = HOUSE["daa"].source.replace("push", "shove").replace("25 <", "30 <")
    run(
        workspace,
        executor,
        write_brief(tmp_path, "rivals: wall\nyardsticks: []", arena="soccer"),
        Script(submitting(copy)),
    )
    assert workspace.store.version("line", 2).verdict.reason == "It is a near copy of a sealed brain."


@pytest.mark.parametrize("path", [*sorted(shipped.RECORDINGS.rglob("*.json")), showcase.FOLDER / "recording.json"])
def test_the_shipped_recordings_authors_saw_no_secret(path):
    recording = read_recording(path)
    assert (
        leaks(recording.model_dump_json(exclude={"cycles": {"__all__": {"arrays": True, "brief": {"yardsticks"}}}}))
        == []
    )
