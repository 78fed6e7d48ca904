from types import SimpleNamespace

import pytest

from harness.errors import BadInput
from harness.evaluation.guardrails import thinking_us
from harness.models.naming import open_model
from harness.run.progress import Watcher
from harness.settings import Settings
from harness.workspace import notebook
from tests.models.wire import SERVERS, Say, Use
from tests.scripts import ALWAYS_TWO, PERFECT, Script, call, claim, run, submitting, write_brief

RANDOM = "import numpy as np\ndef move(view):\n    return np.random.randint(1, 4)\n"
COUNTING = "calls = [0]\ndef move(view):\n    calls[0] += 1\n    return calls[0] % 3 + 1\n"
PONDERING = "def move(view):\n    return min(sum(range(200_000)), 1)\n"


@pytest.fixture
def strong(tmp_path):
    (tmp_path / "mine.py").write_text(PERFECT)
    return lambda keys="": write_brief(tmp_path, f"start_from: mine.py\n{keys}")


def verdict(workspace, number):
    return workspace.store.version("line", number).verdict


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (RANDOM, "take all randomness from `view.rng`"),
        (COUNTING, "alone and in a batch"),
        (PONDERING, "breaks `max_think_us`"),
        ("exec('x = 1')\n" + ALWAYS_TWO, "It uses exec"),
        ("def move(view):\n    return view.pile % 4 or 1\n", "It plays exactly like the incumbent"),
    ],
)
def test_a_brain_is_refused_before_the_gates_games(workspace, executor, strong, source, reason):
    run(workspace, executor, strong("guardrails: {max_think_us: 700}"), Script(submitting(source)))
    assert reason in verdict(workspace, 2).reason and verdict(workspace, 2).games == 0


@pytest.mark.parametrize(
    ("pool", "activity"), [("fixed", "the candidate and the incumbent"), ("growing", "the candidate against the pool")]
)
def test_a_winners_published_gain_comes_from_fresh_games(workspace, executor, tmp_path, monkeypatch, pool, activity):
    seeds, play = {}, executor.play

    class Spy(Watcher):
        def status(self, status):
            self.activity = status.activity

    def spying(matches, *watchers):
        for match in matches:
            seeds.setdefault(spy.activity, set()).add(match.seed)
        return play(matches, *watchers)

    spy = Spy()
    monkeypatch.setattr(executor, "play", spying)
    author = Script([call("write_brain", source=PERFECT), call("play"), call("submit", **claim("Counts."))])
    run(workspace, executor, write_brief(tmp_path, f"gate_pool: {pool}"), author, spy)
    tested, confirmed = seeds.pop(activity), seeds.pop("fresh games, to confirm the gain")
    assert "the author's games" in seeds
    seeds.pop("the incumbent against its pool", None)  # its bank, of which the author is told only the means
    assert tested.isdisjoint(confirmed) and (tested | confirmed).isdisjoint(set().union(*seeds.values()))
    found = verdict(workspace, 2)
    assert found.gain != found.tested_gain and list(found.against) == ["timid", "erratic", "expert"]


def test_the_same_play_is_answered_from_the_record(workspace, executor, strong):
    author = Script(submitting(ALWAYS_TWO), submitting("def move(view):\n    return 1 + 1\n"))
    run(workspace, executor, strong(), author, cycles=2)
    first, second = verdict(workspace, 2), verdict(workspace, 3)
    assert first.games > 0 == second.games and second.gain == first.gain
    assert second.reason.startswith("It plays exactly like v002")


@pytest.mark.parametrize("pool", ["fixed", "growing"])
def test_a_close_call_at_the_cap_is_inconclusive(workspace, executor, tmp_path, pool):
    brief = write_brief(tmp_path, f"gate_pool: {pool}\nmax_gate_games: 60\nsmallest_gain: 0.001\nrivals: erratic")
    run(workspace, executor, brief, Script(submitting("def move(view):\n    return 1 + (view.pile > 20)\n")))
    assert verdict(workspace, 2).outcome == "inconclusive" and 60 <= verdict(workspace, 2).games < 75


@pytest.mark.parametrize(("keys", "draft"), [("", ALWAYS_TWO), ("guardrails: {max_step: 5}", PERFECT)])
def test_a_losing_draft_carries_over_unless_steps_are_limited(workspace, executor, strong, keys, draft):
    reading = [call("read_brain"), call("restore_brain"), call("read_brain")]
    author = Script(submitting(ALWAYS_TWO), reading, [call("submit", **claim("None."))])
    run(workspace, executor, strong(keys), author, cycles=2)
    assert author.results(2)[::2] == [draft, PERFECT]
    assert draft in author.heard[1].message.text


def test_attempts_on_forbidden_code_are_logged(workspace, executor, tmp_path):
    author = Script(
        [
            call("read_brain", name="expert"),
            call("play", opponents="grabber"),
            *submitting("import brains.soccer\n" + PERFECT),
        ]
    )
    run(workspace, executor, write_brief(tmp_path), author)
    logged = [each.hypothesis for each in notebook.entries(workspace.store, "line") if each.kind == "refused attempt"]
    assert logged == ["asked to read expert", "asked for the yardstick grabber", "import brains.soccer"]


def test_a_goal_may_not_name_a_yardstick(workspace, executor, tmp_path):
    with pytest.raises(BadInput, match="names the yardstick `grabber`"):
        run(workspace, executor, write_brief(tmp_path, goal="Beat Grabber."), Script())


def api_author(*script):
    server = SERVERS["anthropic"](script)
    return server, open_model(server.model, Settings(), server.url, server.price, server.client())


def test_an_api_model_judges_the_prose_once_and_before_any_authoring(workspace, executor, tmp_path):
    brief = write_brief(tmp_path, "guardrails: {no_recipe: true}", "Win. Think of the pile\nin fours.")
    server, model = api_author(Say("", (Use("verdict", {"passage": "Think of the pile in fours."}),)))
    for line in ("one", "one", "other"):
        with pytest.raises(BadInput, match=r'refuses "Think of the pile in fours\."'):
            run(workspace, executor, brief, model, line=line)
    assert len(server.bodies) == 1
    assert workspace.book.grouped("stage")["brief"].tokens_usd == server.bill_usd == workspace.book.totals().total_usd


@pytest.mark.parametrize("passage", ["", "-", "more", "in mor", "Words that the brief does not hold."])
def test_a_clean_or_unfounded_judgement_lets_the_author_start(workspace, executor, tmp_path, passage):
    calls = (Use("write_brain", {"source": PERFECT}), Use("submit", claim("Counts.")))
    judgements = [Say("", (Use("verdict", {"passage": passage}),))] * (1 if passage in ("", "-") else 2)
    _, model = api_author(*judgements, Say("", calls))
    run(workspace, executor, write_brief(tmp_path, "guardrails: {no_recipe: true}"), model)
    assert verdict(workspace, 2).outcome == "accepted"


def test_a_judge_that_gives_no_usable_answer_is_asked_again_and_then_by_the_next_line(workspace, executor, tmp_path):
    brief = write_brief(tmp_path, "guardrails: {no_recipe: true}", "Win. Think of the pile in fours.")
    submit, found = Say("", (Use("submit", claim()),)), Say("", (Use("verdict", {"passage": "the pile in fours"}),))
    server, model = api_author(Say("Hmm."), Say("Hmm."), submit, submit, Say("Hmm."), found)
    run(workspace, executor, brief, model, cycles=2)
    for line in ("other", "line"):
        with pytest.raises(BadInput, match='refuses "the pile in fours"'):
            run(workspace, executor, brief, model, line=line, cycles=3)
    assert len(server.bodies) == 6


def test_an_incumbents_forfeit_is_no_gain_for_the_candidate(workspace, executor, tmp_path):
    (tmp_path / "mine.py").write_text(PERFECT.replace("    return", "    assert view.bonus > 0.002\n    return"))
    run(workspace, executor, write_brief(tmp_path, "start_from: mine.py"), Script(submitting(ALWAYS_TWO)))
    assert verdict(workspace, 2).outcome == "rejected" and -1 < verdict(workspace, 2).gain.mean < 0
    assert "in which the incumbent broke" in verdict(workspace, 2).reason


def test_a_broken_or_repeated_rival_neither_stops_the_gate_nor_waives_the_contract(workspace, executor, tmp_path):
    (tmp_path / "broken.py").write_text("def move(view):\n    return None\n")
    brief = write_brief(tmp_path, "rivals: [broken.py, starter, timid]")
    run(workspace, executor, brief, Script(submitting(RANDOM), submitting(PERFECT)), cycles=2)
    assert "different moves" in verdict(workspace, 2).reason
    assert list(verdict(workspace, 3).against) == ["timid"]


def test_a_start_that_cannot_play_is_refused_before_its_line_is_founded(workspace, executor, tmp_path):
    (tmp_path / "mine.py").write_text("def move(view):\n    return 9\n")
    with pytest.raises(BadInput, match=r"`mine\.py` cannot play"):
        run(workspace, executor, write_brief(tmp_path, "start_from: mine.py"), Script())
    assert not workspace.store.lines()


def test_a_stale_copy_is_moved_aside_and_rewritten(workspace, executor, tmp_path):
    folder = tmp_path / "brains/generated/line"
    folder.mkdir(parents=True)
    (folder / "v002.py").write_text(ALWAYS_TWO)
    run(workspace, executor, write_brief(tmp_path), Script(submitting(PERFECT)))
    assert (folder / "v002.py").read_text() == PERFECT
    assert next(folder.glob("v002.replaced-*.py")).read_text() == ALWAYS_TWO


def test_thinking_is_judged_against_the_hardest_opponent_that_could_be_timed():
    def timed(*matches):
        return thinking_us([SimpleNamespace(think_us=think_us, ticks=ticks) for think_us, ticks in matches])

    assert timed((90, 72_000), (90, 72_000), (200, 72_000)) == 200
    assert timed((0, 100), (100, 100)) == 50
