import pytest

from harness.author.relay.text import opening_text
from harness.models.token_estimates import count_tokens
from harness.workspace import notebook
from harness.workspace.records import Note
from tests.scripts import ALWAYS_TWO, PERFECT, Script, call, claim, run, write_brief

KINDS = ("note", "lesson", "dead_end")


def test_the_harness_fills_in_what_was_measured_and_how_it_came_out(workspace, executor, tmp_path):
    author = Script(
        [
            call("write_brain", source=PERFECT),
            call("play", opponents=["timid"]),
            call("note", hypothesis="Twos win.", kind="lesson", cites=["m2"], prediction="It passes."),
            call("submit", **claim("Counts."), gain=0.25),
        ],
        [
            call("note", hypothesis="Fours matter.", kind="lesson", replaces=["n1"]),
            call("write_brain", source=ALWAYS_TWO),
            call("submit", **claim("Takes two.")),
        ],
        [call("submit", **claim())],
    )
    run(workspace, executor, write_brief(tmp_path), author, cycles=3)
    _, lesson, won, _, lost, _ = notebook.entries(workspace.store, "line")
    assert lesson.measured[0].startswith("m2: d1 scores +1.0") and "v002 was accepted, with a gain" in lesson.outcome
    assert (won.kind, won.prediction) == ("accepted", "A gain of +0.25. Wins.") and "m1: v001" in won.measured[0]
    assert (lost.kind, lost.hypothesis) == ("rejected", "Takes two.") and "No worthwhile gain" in lost.outcome
    digest = author.heard[2].message.text
    assert "Fours matter." in digest and "Takes two." in digest and "Twos win." not in digest
    assert "**Lesson n1, replaced by n2.** Twos win." in workspace.notebook_file("line").read_text()


@pytest.mark.parametrize("words_each", [8, 60, 300])
def test_a_thousand_entries_cost_little_more_than_twenty_and_lose_nothing(use, workspace, words_each):
    def prompt_tokens_with(count):
        for number in range(len(workspace.store.notes("line")), count):
            text = "Corners reward patient wingers." if number == 2 else f"Idea {number}: " + "word " * words_each
            workspace.store.add_note("line", Note(version=1, text=text, kind=KINDS[number % 3]))
        [found] = use(call("search_notes", words="what rewards a winger"))
        assert "Corners reward" in found.text.splitlines()[1]
        return count_tokens(opening_text(use.opening.system, use.opening.tools, use.opening.message.text))

    use(call("read_brain"))
    few = prompt_tokens_with(20)
    assert prompt_tokens_with(1000) <= 1.2 * few
    assert "Corners" not in use.opening.message.text


@pytest.mark.parametrize(
    ("words", "count"), [("KEEPING", 1), ("keep goal", 1), ("keep midfield", 0), ('"goal* (', 1), ("OR", 0), ("é", 1)]
)
def test_a_search_takes_words_as_words(words, count):
    assert len(notebook.search([notebook.NotebookEntry("n1", "v002", "note", "Keeps goal, éh")], words)) == count
