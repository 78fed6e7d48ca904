import re

import pytest

from harness.arenas.brain import Brain
from harness.author.tools import limits
from harness.author.tools.specs import tool_specs
from harness.errors import BadInput
from harness.workspace import notebook
from harness.workspace.brief import Guardrails
from tests.scripts import ALWAYS_TWO, PERFECT, call

# Perfect once `period` rounds to 4, and the nearer it is the more often it plays so.
DIAL = """\
TUNABLE = {
    "skill": (0.1, 0, 1),  # kept as typed
    "idle": (2, 2, 2),
}


def move(view):
    return max(view.pile % 4, 1) if view.rng.random() < view.params.skill else 1
"""


def write(source):
    return call("write_brain", source=source)


def cells(text, heading):
    return next(line for line in text.splitlines() if line.startswith(heading)).split(" | ")[1:]


def test_one_call_compares_drafts_and_settings_on_the_same_seeds(use):
    brains = ["d1", "draft skill=1", "draft skill = 0", "incumbent"]
    *_, played = use(write(PERFECT), write(DIAL), call("play", brains=brains, opponents=["erratic", "v001"], games=32))
    assert played.text.startswith("[m2]") and cells(played.text, "opponent") == [
        "d1",
        "d2 skill=1",
        "d2 skill=0",
        "v001",
    ]
    perfect, dialled_up, dialled_down, timid = cells(played.text, "mean")
    assert perfect == dialled_up != dialled_down == timid
    assert cells(played.text, "lead over d1")[1] == "+0.00 ± 0.00"
    assert all(re.fullmatch(r"[\d.]+±[\d.]+", cell) for cell in cells(played.text, "turns"))


def test_an_author_can_branch_from_a_draft_of_an_earlier_cycle(use):
    use(write(ALWAYS_TWO), call("edit_brain", old="2", new="(", check=False), write(PERFECT))
    restored, read = use(call("restore_brain", name="d1"), call("read_brain"))
    assert "saved as d1" in restored.text and read.text == ALWAYS_TWO


def test_misuse_changes_nothing_and_says_why(use):
    misuses = {
        "has no TUNABLE `speed`": call("play", brains=["draft speed=1"]),
        "must be from 0.0 to 1.0": call("play", brains=["draft skill=nan"]),
        "a name and then settings": call("play", brains=["draft skill"]),
        "not available": call("play", brains=["expert"]),
        "cannot start from a given state": call("play", start="[1, 2]"),
        "at most 30 ticks": call("play", ticks=31),
        "Choose `diagnostics`": call("play", diagnostics=["shots"]),
        "Choose `moment`": call("look", opponent="timid", moment="conceded"),
        "no TUNABLE with a range": call("tune", params=["idle"]),
        "The latest are m1": call("note", hypothesis="So.", cites=["m9"]),
        "no note `n1`": call("note", hypothesis="So.", replaces=["n1"]),
        "cites: Field required": call("submit", saw="a", changed="b", predicts="c"),
    }
    _, *results = use(write(DIAL), *misuses.values())
    for words, result in zip(misuses, results, strict=True):
        assert result.failed and words in result.text


def test_tuning_writes_a_confirmed_gain_into_the_source_within_its_budget(use, workspace):
    _, tuned, read = use(write(DIAL), call("tune", games=4000), call("read_brain"))
    skill = Brain(read.text).program.params["skill"]
    assert skill > 0.85 and read.text == DIAL.replace("0.1,", f"{skill},")
    assert "The gain holds" in tuned.text and 3600 < int(re.search(r"took (\d+) games", tuned.text)[1]) <= 4000
    [entry] = notebook.search(notebook.entries(workspace.store, "line"), "tuning")
    assert "fresh seeds" in entry.measured[0]


def test_tuning_that_gains_nothing_leaves_the_draft_alone(use):
    idle = 'TUNABLE = {"unused": (1, 0, 2)}\n' + PERFECT
    _, tuned, read = use(write(idle), call("tune", games=200), call("read_brain"))
    assert "no clear gain" in tuned.text and read.text == idle


def test_tuning_counts_towards_the_step(use, tmp_path):
    (tmp_path / "dial.py").write_text(DIAL)
    edit = call("edit_brain", old="else 1", new="else 2")
    _, tuned = use(edit, call("tune"), keys="start_from: dial.py\nguardrails: {max_step: 1}")
    assert tuned.failed and "`max_step`: 2" in tuned.text


def test_a_brief_switches_off_tools_and_the_ways_round_them(use):
    script = call("experiment", code="lab.play('timid')")
    played, scripted = use(call("play"), script, keys="guardrails: {switch_off: [play, diagnostics]}")
    assert "no tool `play`" in played.text and "switched `play` off" in scripted.text
    assert "lab.play" not in use.opening.model_dump_json() and "turns |" not in use.opening.message.text
    with pytest.raises(BadInput, match="Did you mean `tune`"):
        use(keys="guardrails: {switch_off: [tunes]}")


def test_look_shows_any_arenas_views_and_moves(use):
    [seen] = use(call("look", opponent="timid", moment="start", count=1))
    assert "pile | bonus | taken | move" in seen.text and seen.text.endswith("| 1.0")


def test_a_forfeit_gets_no_mean_and_goes_into_the_notebook(use, workspace):
    fragile = 'TUNABLE = {"most": (9, 0, 9)}\ndef move(view):\n    return 1 if view.params.most > 8.9 else 0\n'
    _, played, tuned = use(write(fragile), call("play", brains=["draft", "draft most=0"]), call("tune"))
    assert (
        cells(played.text, "mean")[1] == "-"
        and "d1 most=0 a forfeit" in workspace.artifacts("line").measurements()["m2"]
    )
    _, broken, verdict = notebook.entries(workspace.store, "line")
    assert tuned.failed and "illegal move" in broken.outcome and "None of these measured" in verdict.measured[-1]


def test_a_call_that_overruns_or_breaks_does_not_stop_the_line(use, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CALL_SECONDS", 0.001)
    monkeypatch.setattr(notebook, "search", lambda *_: 1 / 0)
    overran, broke = use(call("play", games=512), call("search_notes", words="a"))
    assert "was stopped after" in overran.text and "ZeroDivisionError" in broke.text


def test_tuned_values_that_break_a_guardrail_are_not_written(use):
    peeking = """def move(view):
    view.memory[0] = 1
    if view.params.skill > 0.3 and view.memory.base[:, 0].sum() == 1:  # it is alone in its batch
        return max(view.pile % 4, 1) % 3 + 1
"""
    unruly = DIAL.replace("def move(view):\n", peeking)
    _, tuned, read = use(write(unruly), call("tune", games=1500), call("read_brain"))
    assert tuned.failed and "would be refused" in tuned.text and read.text == unruly


def test_a_lists_limits_are_given_in_items():
    specs = {each.name: each.parameters["properties"] for each in tool_specs("soccer", Guardrails())}
    brains = specs["play"]["brains"]
    assert (brains["minItems"], brains["maxItems"]) == (1, 8) and "maxLength" not in brains
