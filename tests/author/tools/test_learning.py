"""The store of practice games, and the `learn` tool."""

import re

import numpy as np
import pytest

from harness.author.tools.learn.examples import Task, read_examples
from harness.workspace import game_store
from harness.workspace.game_store import GameFacts, GameStore
from sim.npz import packed
from tests.scripts import call

# It takes the number of sticks that leaves the pile that its network likes best.
LEARNER = """
import numpy as np
from sim.network import evaluate

TUNABLE = {"noise": (0, 0, 1)}
LOG = {"left": 4, "best": float, "spoiled": 2}

def move(view):
    options = np.eye(4, dtype=np.float32)[np.maximum(view.pile - np.arange(1, 4), 0) % 4]
    values = np.empty((3, 1), np.float32)
    evaluate(view.arrays.left, options, values)
    choice = view.rng.integers(3) if view.rng.random() < view.params.noise else values.argmax()
    view.log.left[:] = options[choice]
    view.log.best = options[choice].argmax() == 0
    view.log.spoiled[0] = 1
    return choice + 1
"""


def write(source=LEARNER):
    return call("write_brain", source=source)


def test_a_brain_learns_to_play_perfectly_from_its_own_games_on_the_bill(use, workspace):
    _, learned = use(write(), call("learn", explore="noise=0.3", rounds=2, games=300, hidden="8", confirm=200))
    assert "d3 is now the draft" in learned.text and "Fitted without" in learned.text
    version = workspace.store.version("line", 2)
    assert version.accepted and version.verdict.against["timid"].mean > 0.9
    assert list(workspace.store.brain(version.brain).read_arrays()) == ["left"]
    assert (
        workspace.connection.execute(
            "SELECT SUM(cpu_microseconds) FROM ledger_bill WHERE purpose = 'fitting a network'"
        ).fetchone()[0]
        > 0
    )
    assert "Learning `left` for d1" in workspace.store.notes("line")[0].measured[0]
    use(call("experiment", code="lab.save_arrays(table=[1])"))
    assert list(workspace.store.brain(workspace.store.version("line", 3).brain).read_arrays()) == ["left", "table"]


@pytest.mark.parametrize(
    ("method", "figure"), [("regression", r"error of ([\d.e-]+)"), ("classification", r"([\d.]+)% wrong")]
)
def test_a_logged_target_is_fitted_and_a_network_that_changes_no_move_is_kept_aside(use, method, figure):
    unread = LEARNER.replace("    evaluate(view.arrays.left, options, values)", "    values[:] = 0")
    _, learned = use(write(unread), call("learn", target="best", method=method, explore="noise=1", hidden=[8]))
    assert float(re.search(figure, learned.text)[1]) < 0.02
    assert "changed no move, so the draft is unchanged" in learned.text


def test_games_of_other_code_are_used_only_when_the_author_says_so(use):
    use(write(), call("play", brains="draft noise=0.5", games=40))
    _, refused, reused = use(write(LEARNER + "MORE = 1\n"), call("learn", games=0), call("learn", games=0, reuse=True))
    assert refused.failed and "120 more stored games" in refused.text
    assert "from 120 games" in reused.text


@pytest.mark.parametrize(
    ("source", "arguments", "complaint"),
    [
        ("def move(view):\n    return 1\n", {}, "The draft logs nothing"),
        (LEARNER, {"inputs": "lift"}, "left, best, spoiled"),
        (LEARNER, {"method": "regression"}, "need a `target`"),
        (LEARNER, {"target": "left", "method": "classification"}, "one whole number from 0 to 1"),
        (LEARNER, {"inputs": "spoiled"}, "finite numbers in all of `spoiled`"),
        (LEARNER, {"hidden": "64, 999"}, "256"),
        (LEARNER, {"explore": "nose=1"}, "no TUNABLE `nose`"),
    ],
)
def test_a_call_that_cannot_learn_says_why(use, source, arguments, complaint):
    _, refused = use(write(source), call("learn", **arguments))
    assert refused.failed and complaint in refused.text


def test_a_later_cycle_s_experiment_reads_each_practice_game_once_and_none_of_the_gate_s(use):
    use(write(), call("play", opponents="expert", games=4), call("play", opponents="expert, timid", games=6))
    code = """
print(len(lab.games()), len(lab.games(opponent="expert", brain="d1", logged="left")), len(lab.games(logged="other")))
game = lab.games()[0]
print(game.cycle, game.score >= 0, (game.log.left.argmax(axis=1) == (game.pile - game.move) % 4).all())
"""
    [result] = use(call("experiment", code=code))
    assert "12 6 0\n1 True True" in result.text


def test_each_stored_game_names_its_own_brain_and_a_job_never_learns_from_a_later_call(use):
    job = call("learn", explore="noise=0.5", rounds=3, games=30, confirm=8, background=True)
    others = call("play", brains="draft noise=1", games=10), call("screen", games=64)
    brains = call("experiment", code="print(sorted({each.brain for each in lab.games()}))")
    *_, learned, listed = use(write(), job, *others, call("collect_job", job="j1"), brains)
    assert "from 90 games" in learned.text
    assert str(["d1", "d1 noise=0.5", "d1 noise=1", "d2 noise=0.5", "d3 noise=0.5", "d4"]) in listed.text


def test_a_draft_can_learn_again_after_its_inputs_or_its_outputs_change_size(use):
    wider = LEARNER.replace('"left": 4', '"left": 5').replace("np.eye(4,", "np.eye(4, 5,")
    classifying = wider.replace("(3, 1)", "(3, 3)").replace("values.argmax()", "values[:, 1].argmax()")
    results = use(
        *(write(), call("learn", explore="noise=1"), call("restore_brain", name="d2")),
        *(write(wider), call("learn", explore="noise=1"), call("restore_brain", name="d4")),
        *(
            write(classifying),
            call("learn", target="best", method="classification", classes=3, afresh=True, explore="noise=1"),
        ),
    )
    assert "and runs" in results[3].text and "is dropped: left" in results[3].text
    assert "would reject it" in results[6].text and "is now the draft" in results[7].text


def facts(score=0.0):
    return GameFacts(
        brain="d1", opponent="a", cycle=1, call=(1, 0, 0), score=score, is_standard=True, code="", logged={"x": (1,)}
    )


def test_a_full_store_drops_its_oldest_games_and_keeps_a_challenger_s_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(game_store, "MAX_BYTES", 3500)
    line, challenger = GameStore(tmp_path / "games"), GameStore(tmp_path / "games", challenger=3)
    line.add((str(number), facts(number), bytes(1000)) for number in range(4))
    challenger.add([("secret", facts(9), packed({"x": np.zeros(1)}))])
    assert [each.score for each in line.facts().values()] == [3, 2, 1]
    [number] = challenger.facts()
    assert challenger.record(number) and not line.record(number)


def test_a_damaged_store_starts_again(tmp_path):
    (store := GameStore(tmp_path / "games")).path.write_text("junk" * 100)
    store.add([("key", facts(), b"game")])
    assert len(store.facts()) == 1


@pytest.mark.parametrize(
    ("ends_at_a_score", "trials", "returns"),
    [(True, [0] * 5, [0.5, -0.5, 0]), (False, [0] * 5, [0.375, -0.5, 0]), (False, [1, 1, 1, 2, 2], [0.5, 0, 0])],
)
def test_a_row_is_worth_the_discounted_scores_that_follow_it_in_its_episode(tmp_path, ends_at_a_score, trials, returns):
    record = {
        "tick": np.arange(5) * 100 * np.log(2),  # so that a score fades by half from one row to the next
        "trial": np.array(trials),
        "score_so_far": np.array([0, 0, 1, 1, 0.0]),
        "log.x": np.array([1, np.nan, 1, np.nan, 1]),
    }
    store = GameStore(tmp_path / "games")
    store.add((key, facts(), packed(record)) for key in "ab")
    task = Task("x", "temporal_differences", "", horizon=100, game_ticks=500, ends_at_a_score=ends_at_a_score)
    assert read_examples(store, store.facts(), task).examples.aims()[:, 0] == pytest.approx(returns * 2)
