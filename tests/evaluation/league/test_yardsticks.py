import pytest

from harness.errors import BadInput
from harness.evaluation.league import members, scorecards
from harness.evaluation.league.field import field
from harness.history import history
from harness.workspace.players import find_player
from tests.scripts import ALWAYS_TWO, PERFECT, STICKS, Script, call, run, submitting, write_brief

GRABBER_IN_DISGUISE = "def move(view):\n    return len('abc')\n"
TWO_IN_DISGUISE = "def move(view):\n    return 1 + 1\n"


def test_a_users_yardstick_scores_lines_that_choose_it_and_never_joins(
    workspace, executor, league_store, add, tmp_path
):
    add("pairs", ALWAYS_TWO, as_yardstick=True)
    add("mine", PERFECT + "# mine\n")
    author = Script(
        [call("play", opponents="pairs"), call("experiment", code="lab.source('pairs')")], submitting(PERFECT)
    )
    run(workspace, executor, write_brief(tmp_path, "yardsticks: pairs\nrivals: [mine, timid]"), author)
    assert all("not available" in text for text in author.results(1))
    assert list(history(workspace, "line")[1].yardsticks) == ["pairs"]
    assert list(workspace.store.version("line", 2).verdict.against) == ["mine", "timid"]
    assert "pairs" not in [each.name for each in (*field(league_store), *league_store.rounds()[0].field)]


@pytest.mark.parametrize("key", ["rivals", "start_from"])
@pytest.mark.parametrize("name", ["grabber", "pairs", "three.py", "two.py"])
def test_no_brief_can_train_on_a_yardstick_however_it_is_written(
    workspace, executor, league_store, add, tmp_path, key, name
):
    add("pairs", ALWAYS_TWO, as_yardstick=True)
    members.retire(league_store, "pairs")
    (tmp_path / "three.py").write_text(GRABBER_IN_DISGUISE)
    (tmp_path / "two.py").write_text(TWO_IN_DISGUISE)
    with pytest.raises(BadInput, match=r"yardstick|sealed"):
        run(workspace, executor, write_brief(tmp_path, f"{key}: {name}"), Script())
    assert not workspace.store.lines()


def test_the_league_keeps_yardsticks_and_rivals_apart(league_store, runner, add):
    role = league_store.arena.seats[0]
    add("two", ALWAYS_TWO)
    add("twos", "def move(view):\n    return view.pile % 2 + 1\n", as_yardstick=True)
    refusals = {
        "plays exactly like the yardstick `grabber`": lambda: add("three", GRABBER_IN_DISGUISE),
        "not held out": lambda: add("again", TWO_IN_DISGUISE, as_yardstick=True),
        "never play in the league": lambda: members.add(
            league_store, runner.play, find_player("grabber", STICKS, role, None), role
        ),
        "like the yardstick `twos`": lambda: add(
            "twice", "def move(view):\n    return 1 + view.pile % 2\n", as_yardstick=True
        ),
        "already names another brain": lambda: add("two", PERFECT),
        "cannot play. It forfeited": lambda: add("broken", "def move(view):\n    return 9\n"),
        "different moves": lambda: add("dice", "import random\ndef move(view):\n    return random.randint(1, 3)\n"),
        "cannot name a brain": lambda: add("x", PERFECT, name="a/b"),
    }
    for words, attempt in refusals.items():
        with pytest.raises(BadInput, match=words):
            attempt()
    assert list(league_store.workspace.store.members(STICKS)) == ["two", "twos"]


def test_scores_are_topped_up_and_show_the_gap_or_that_nothing_is_held_out(league_store, runner, add):
    add("mine", PERFECT)
    for games in (8, 20, 20):
        scorecards.score(league_store, runner.play, scorecards.of_interest(league_store), games)
    [card] = scorecards.scorecards_of(league_store)
    assert card.yardsticks["grabber"].count == 20 and card.visible.count == 60
    assert card.gap.mean == pytest.approx(card.visible.mean - card.held_out.mean) and card.gap.margin > 0
    members.retire(league_store, "grabber")
    [card] = scorecards.scorecards_of(league_store)
    assert (card.has_yardsticks, card.held_out, card.gap) == (False, None, None)


def test_a_line_is_shown_against_its_own_rivals_and_nothing_it_wrote_is_held_out(
    workspace, executor, league_store, runner, add, tmp_path
):
    author = Script([call("write_brain", source=ALWAYS_TWO), *submitting(PERFECT)])
    run(workspace, executor, write_brief(tmp_path, "rivals: timid"), author)
    scorecards.score(league_store, runner.play, scorecards.of_interest(league_store), 200)
    assert scorecards.scorecards_of(league_store)[0].visible.mean == pytest.approx(0.52, abs=0.1)
    for source in (ALWAYS_TWO, PERFECT):
        with pytest.raises(BadInput, match="not held out"):
            add("mine", f"# mine\n{source}", as_yardstick=True)
