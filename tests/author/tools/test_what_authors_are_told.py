"""The figures, results and reasons that reach an author."""

import re
import time
from types import SimpleNamespace

from harness.author.relay.mailbox import Mailbox, farewell
from harness.author.relay.text import opening_text
from harness.author.tools.specs import tool_specs
from harness.workspace import notebook
from harness.workspace.brief import Guardrails
from harness.workspace.records import Note
from tests.scripts import ALWAYS_TWO, PERFECT, Listener, Script, call, claim, run, submitting, write_brief

# It thinks only once its opponent has taken more than one stick, which the trial's opponent never does.
PONDERS_AGAINST_RIVALS = """\
import time


def move(view):
    if view.memory[0] - view.pile > 1:
        until = time.process_time() + 0.01
        while time.process_time() < until:
            pass
    view.memory[0] = view.pile - 1
    return view.pile if view.pile <= 3 else 1
"""


def test_a_saved_draft_is_timed_as_the_gate_will_and_can_play_while_too_slow(use, workspace):
    saved, played = use(
        call("write_brain", source=PONDERS_AGAINST_RIVALS),
        call("play", opponents=["erratic"], games=2),
        keys="rivals: [timid, erratic]\nguardrails: {max_think_us: 700}",
    )
    assert "the gate would reject it" in saved.text and "It can still play" in saved.text
    assert not played.failed and "erratic | " in played.text and "the gate would reject d1" in played.text
    assert workspace.store.version("line", 2).verdict.breaches == ("max_think_us",)


def test_a_draft_that_breaks_another_guardrail_still_cannot_play(use):
    _, played = use(call("write_brain", source="import socket, jinja2\n" + PERFECT), call("play"))
    assert played.failed and "cannot play" in played.text


def test_the_mean_of_two_games_against_each_opponent_uses_all_of_them(use):
    _, played = use(
        call("write_brain", source=ALWAYS_TWO), call("play", games=2, opponents=["timid", "erratic", "v001"])
    )
    # Two samples, one of each seat, would give Student's factor of 12.7 and a margin of over 2.
    assert 0 < float(re.search(r"mean \| \S+ ± (\S+)", played.text)[1]) < 2


def test_arrays_count_as_lines_only_under_a_limit_and_their_size_limit_is_stated(use):
    script = call("experiment", code="import numpy as np\nlab.save_arrays(w=np.zeros(5000))")
    _, free = use(call("write_brain", source=PERFECT), script)
    assert "Lines: 2." in free.text
    assert "64 MB." in next(each.description for each in use.opening.tools if each.name == "experiment")
    [limited] = use(script, keys="guardrails: {max_lines: 100}")
    assert re.search(r"`max_lines`: 50\d\d lines", limited.text)
    assert "a line for each 8 bytes" in next(
        each.description for each in use.opening.tools if each.name == "experiment"
    )


def test_the_results_of_calls_beside_a_submission_are_in_the_next_report(workspace, executor, brief):
    last_turn = [call("experiment", code="print(6 * 7)"), call("submit", **claim()), call("note", hypothesis="Late.")]
    author = Script(last_turn, [call("submit", **claim())])
    run(workspace, executor, brief, author, cycles=2)
    first, second = (each.message.text for each in author.heard)
    assert "`experiment`: [m2] 42" in second and "`note`: Not run" in second and "last turn" not in first


def test_a_line_inherits_the_standing_lessons_of_the_line_that_it_starts_from(use, workspace, executor, tmp_path):
    use(
        call("note", hypothesis="Twos win.", kind="lesson"),
        call("note", hypothesis="Fours matter.", kind="lesson", replaces=["n1"], cites=["m1"]),
        call("note", hypothesis="Threes fail.", kind="dead_end"),
        call("note", hypothesis="Tea time."),
    )
    workspace.store.add_note("line", Note(version=2, text="Beware the Grabber.", kind="lesson"))
    heir = Script([call("submit", **claim())])
    run(workspace, executor, write_brief(tmp_path, "start_from: line", name="heir"), heir)
    report = heir.heard[0].message.text
    assert "lesson of the line `line`, whose labels it uses: Fours matter." in report and "Threes fail." in report
    assert not any(words in report for words in ("Twos win", "Tea time", "Grabber"))


def test_a_cited_experiment_is_quoted_once_with_its_last_lines_whole(use, workspace):
    script = "for n in range(80): print('round', n, 'error', 1000.25 + n)"
    use(call("experiment", code=script), *(call("note", hypothesis=f"Idea {n}.", cites=["m2"]) for n in range(3)))
    digest = "\n".join(notebook.digest(notebook.entries(workspace.store, "line")))
    assert digest.count("round 79 error 1079.25") == 1 and digest.count("m2, as above.") == 2
    quoted = re.search(r"printed: … (.*)", digest)[1].split("; ")
    assert len(quoted) > 10 and all(re.fullmatch(r"round \d+ error \d+\.25", each) for each in quoted)


def test_the_form_of_a_reply_is_at_both_ends_of_a_long_opening():
    text = opening_text("Orders.", tool_specs("soccer", Guardrails()), "x = 1\n" * 8000)
    assert '<tool name="TOOL">' in text[:500] and '<tool name="TOOL">' in text[-500:]


def test_an_outside_author_is_told_why_its_run_is_over(workspace, executor, brief, monkeypatch):
    class Clock(Listener):
        skipped = 0

        def tool(self, call, result, recorded):
            self.skipped = 110 * 60

    clock = Clock()
    with Mailbox(workspace, "line").attended():
        run(workspace, executor, brief, Script(submitting(ALWAYS_TWO)))
    assert "over, because the line has had all of its cycles" in farewell(workspace.root, "line")
    monkeypatch.setattr(
        "harness.run.deadline.time", SimpleNamespace(monotonic=lambda: time.monotonic() + clock.skipped)
    )
    with Mailbox(workspace, "line").attended():
        author = Script([call("write_brain", source=PERFECT)], [call("read_brain")])
        run(workspace, executor, brief, author, clock, cycles=3)
    told = farewell(workspace.root, "line")
    assert "share of the run's time was used up" in told and "over, because its time is up" in told
