import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.author.tools.context import ToolContext
from harness.author.tools.runner import ToolRunner
from harness.matches.match import Match, Player
from harness.models.conversation import ToolCall
from harness.run.progress import Watcher
from harness.workflow.next_brief import NextBrief
from harness.workflow.next_version import next_version, open_version
from harness.workflow.plan import Request, make_plan
from harness.workflow.start import open_line
from sim.soccer import step
from sim.soccer.arena import ARENA
from sim.soccer.scenes import find
from tests.scripts import write_brief

HOUSE = {name: Player(name, brain) for name, brain in house_brains("soccer").items()}
STILL = Player("still", Brain("def move(view):\n    return 0 * view.my_pos\n"))


def staged(ball, mine=(), theirs=()):
    """Everyone who is not placed stands out of the way."""
    state = np.array([*((100 + 60 * body, 30, 0, 0) for body in range(10)), ball], float)
    state[: len(mine)], state[5 : 5 + len(theirs)] = np.reshape(mine, (-1, 4)), np.reshape(theirs, (-1, 4))
    return state


@pytest.mark.parametrize(
    ("state", "counted"),
    [
        (
            staged((1100, 400, 0, 0), mine=[(1060, 400, 7, 0)]),
            {"goals for", "long goals for", "kick-off goals for", "touches", "shots on target"},
        ),
        (
            staged((300, 400, 0, 0), mine=[(340, 400, -7, 0)]),
            {"goals against", "kick-off goals against", "own goals", "touches", "touches at own goal"},
        ),
        (staged((400, 400, -5, 0), mine=[(200, 400, 0, 0)]), {"touches", "saves"}),
        (staged((1400, 400, 5, 0), mine=[(1600, 400, 0, 0)]), {"touches", "own shots spoiled"}),
        (staged((1300, 700, 10, 10)), {"goals for", "banked goals for", "kick-off goals for"}),
    ],
)
def test_a_drill_counts_what_happened_on_either_side(executor, state, counted):
    [result] = executor.play([Match("soccer", STILL, STILL, 2, 0, 100, starts=state[None])])
    counts = {name: each for name, each in result.measures.items() if not any(w in name for w in ("%", "vx", "speed"))}
    assert {name for name, each in counts.items() if each.any()} == counted
    assert all(counts[name].tolist() == [90, 90] for name in counted)
    assert set(result.measures) == {name for group in ARENA.diagnostic_groups.values() for name in group}


def test_diagnostics_agree_with_the_tape_and_recording_changes_nothing(executor):
    match = Match("soccer", HOUSE["snooker"], HOUSE["chaser"], 2, 3)
    plain, recorded = executor.play([match, replace(match, record=True)])
    assert plain.diagnostics == recorded.diagnostics
    for game, tape in enumerate(recorded.tapes):
        measured = {name: values[game] for name, values in recorded.measures.items()}
        assert tape["goal"].sum() == recorded.scores[game]
        assert len(find(tape, "scored", 50)) == measured["goals for"] > 0
        assert np.count_nonzero(tape["my_touch"]) == measured["touches"]
        speeds = np.minimum(np.hypot(*tape["ball_vel"].T), 15)
        assert speeds.mean() == pytest.approx(measured["ball speed"], rel=0.01)
        assert 100 * np.mean(tape["ball_pos"][:, 0] > 899.5) == pytest.approx(measured["% territory"], abs=0.5)
        assert (tape["state"][:, :5, :2] == tape["my_pos"]).all()
        after, _ = step(tape["state"][:20], np.concatenate([tape["move"][:20], np.zeros((20, 5, 2))], axis=1))
        assert after[:-1, 0] == pytest.approx(tape["state"][1:20, 0])


def test_variants_play_as_the_retuned_brain_would(executor):
    brain = Brain(
        'TUNABLE = {"lead": (0, 0, 9)}\ndef move(v):\n    return v.ball_pos + v.params.lead * v.ball_vel - v.my_pos'
    )
    match = Match("soccer", Player("a", brain), HOUSE["chaser"], 2, 1, 1500)
    singles = [replace(match, player=Player("a", brain.retuned({"lead": lead}))) for lead in (2, 7)]
    both, *each = executor.play([replace(match, games=4, variants=((2,), (7,))), *singles])
    assert both.measures["touches"].tolist() == [count for result in each for count in result.measures["touches"]]


def test_look_gives_a_sheet_or_text_and_states_for_a_drill(workspace, executor, tmp_path):
    brief = write_brief(tmp_path, "rivals: wall\nguardrails: {switch_off: shots}", arena="soccer")
    plan = make_plan(workspace, Request(brief, "relay", seed=1))
    run = open_line(workspace, plan, executor, Watcher())
    version = next_version(run, NextBrief(plan.brief))
    open_version(run, plan.author, version, NextBrief(plan.brief), ())
    run = run.enter("propose", version)

    def use(name, sees_images=False, **arguments):
        return ToolRunner(ToolContext.of(run, version), sees_images).use(
            ToolCall(id="a", name=name, arguments=arguments)
        )

    text, sheet = use("look", opponent="wall", save_as="leaks"), use("look", True, opponent="wall", count=6)
    assert text.text.count("Game ") == 4 and "touch by" in text.text and not text.image and len(text.text) < 4000
    assert Image.open(io.BytesIO(sheet.image)).size <= (1200, 860) and "touch by" not in sheet.text
    workspace.artifacts("line").keep(*text.artifacts)
    for start in ("leaks", json.dumps(staged((30, 400, -9, 0)).tolist())):
        drill = use("play", start=start, ticks=100, games=16).text
        assert float(drill.split("goals against | ")[1].split("±")[0]) > 25
        assert "touches |" in drill and "saves" not in drill


def test_drills_from_one_state_are_different_games(executor):
    state = staged((900, 400, 3, 1), mine=[(700, 300, 0, 0)])
    [result] = executor.play([Match("soccer", HOUSE["chaser"], HOUSE["chaser"], 16, 0, 200, starts=state[None])])
    assert len(set(result.measures["ball speed"])) == 16
