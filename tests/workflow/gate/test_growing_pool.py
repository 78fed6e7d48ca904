"""Lines in a game with known answers: only real gains are accepted, against a pool that keeps up."""

import pytest

from harness.evaluation.pool import choice
from harness.evaluation.pool.bank import GameBank
from harness.workspace.gate_store import GateStore
from harness.workspace.recording import record_line, save_recording
from tests.duel.authors import DUEL, brain, outcomes, run_duel
from tests.scripts import CROWD, PERFECT, Listener, Script, call, run, submitting, write_brief
from tests.workflow.study.authors import brain as sticks_brain


def pool(workspace, number, line="line"):
    return GateStore(workspace.connection, line).pool(workspace.store.version(line, number))


def test_a_line_that_slides_downhill_gains_nothing_unless_its_pool_is_fixed(workspace, executor):
    slide = [brain(-0.5 * n, n % 3) for n in range(1, 5)]
    verdicts = run_duel(workspace, executor, slide)
    assert "accepted" not in outcomes(verdicts) and verdicts[0].breaches == ("worse_against_rivals",)
    assert "clearly worse against the rivals" in verdicts[0].reason
    assert outcomes(run_duel(workspace, executor, slide, "gate_pool: fixed", name="fixed")) == ["accepted"] * 4


def test_a_line_that_goes_in_circles_gains_nothing(workspace, executor):
    circle = [brain(0.001 * n, n % 3) for n in range(1, 6)]
    assert "accepted" not in outcomes(run_duel(workspace, executor, circle, "rivals: [rock, paper, scissors]"))


def test_a_circle_that_only_the_line_itself_can_show_ends_at_its_first_champion(workspace, executor):
    verdicts = run_duel(workspace, executor, [brain(0.001 * n, n % 3) for n in range(1, 6)])
    assert outcomes(verdicts) == ["accepted"] + ["rejected"] * 4


def test_a_brain_that_has_memorised_its_rival_is_refused_and_told_only_the_gap(workspace, executor):
    author = Script(submitting(brain(0, "(view.round + 1) % 3")), submitting(brain(0.6)))
    memoriser, honest = run_duel(workspace, executor, author, "rivals: rota", start=brain())
    assert (memoriser.outcome, honest.outcome) == ("rejected", "accepted")
    assert memoriser.against["rota"].mean > 1.5 and memoriser.practice_gap.low > 0 and memoriser.held_back
    heard = author.heard[1].system + author.heard[1].message.text
    assert "could not practise on" in heard and not any(name in heard for name in memoriser.held_back)


def test_a_gain_on_the_rivals_does_not_excuse_losing_to_the_incumbent(workspace, executor):
    [verdict] = run_duel(workspace, executor, [brain(1, 2)], "rivals: [paper, neutral]", start=brain(0, 0))
    assert (verdict.outcome, verdict.breaches) == ("rejected", ("loses_to_incumbent",))


def test_steady_gains_are_accepted_and_the_pool_stays_bounded(workspace, executor, monkeypatch):
    monkeypatch.setattr(choice, "MAX_OWN", 3)
    verdicts = run_duel(workspace, executor, [brain(0.8 * n) for n in range(1, 8)], start=brain())
    assert outcomes(verdicts) == ["accepted"] * 7
    assert all(each.gain.low - 0.3 < 0.8 < each.gain.high + 0.3 for each in verdicts)
    last = {each.name: each for each in pool(workspace, 8)}
    champions = [name for name, each in last.items() if each.kind == "champion" and not each.variant_of]
    assert len(champions) == 3 and "v006" in champions
    assert sum(each.weight for each in last.values()) == pytest.approx(1, abs=1e-3)
    assert last["incumbent"].weight > 4 * last["neutral"].weight


def test_a_rejected_brain_that_troubles_the_incumbent_becomes_an_opponent_for_the_author(workspace, executor):
    author = Script(submitting(brain(-0.7, 1)), [call("play", opponents="v002")], submitting(brain(1, 3)))
    run_duel(workspace, executor, author)
    assert {each.name: each.kind for each in pool(workspace, 3)}["v002"] == "contender"
    assert "v002 (an earlier candidate)" in author.heard[1].message.text and "v002 |" in author.results(2)[0]


def test_the_next_report_and_baseline_reuse_the_confirming_games(workspace, executor, monkeypatch):
    run_duel(workspace, executor, [brain(1)], start=brain())
    played, play = [], executor.play
    monkeypatch.setattr(executor, "play", lambda matches, *more: played.extend(matches) or play(matches, *more))
    run_duel(workspace, executor, [brain(-2), brain(-3)], start=brain())
    gate = [each for each in played if each.player.name == "line/v002" and each.opponent.name == "neutral"]
    assert all(each.first_game > 0 for each in gate if each.seed) and sum(each.games for each in gate) < 40


def test_a_stopped_gate_resumes_where_it_was_and_reaches_the_same_verdict(workspace, executor, monkeypatch):
    class Stopper(Listener):
        def status(self, status):
            if "to go" in status.evidence and self.notices.append(status.evidence) is None and len(self.notices) > 30:
                raise KeyboardInterrupt

    played, play = [], executor.play

    def spy(matches, watch, done):
        def keep(index, result):
            played.append(result.match)
            return done and done(index, result)

        return play(matches, watch, keep)

    [whole] = run_duel(workspace, executor, [brain(0.15)], start=brain(), name="whole")
    monkeypatch.setattr(executor, "play", spy)
    with pytest.raises(KeyboardInterrupt):
        run_duel(workspace, executor, [brain(0.15)], start=brain(), watcher=Stopper())
    before = len(played)
    run(workspace, executor, workspace.root / "line.md", Script(), budget_usd=1000)
    resumed = workspace.store.version("line", 2).verdict
    assert (resumed.outcome, resumed.gain, resumed.games) == (whole.outcome, whole.gain, whole.games)
    games = [(m.player.name, m.seed, m.first_game + n) for m in played if m.seed for n in range(m.games)]
    assert 0 < before < len(played) and len(set(games)) == len(games)


def test_a_recording_keeps_the_terms_of_its_line(workspace, executor, tmp_path):
    slide = [brain(-0.5, 1), brain(1, 3)]
    for name, keys in (("line", ""), ("fixed", "gate_pool: fixed")):
        live = run_duel(workspace, executor, slide, keys, name=name)
        save_recording(record_line(workspace, name), file := tmp_path / "run.json")
        run(workspace, executor, tmp_path / f"{name}.md", model=f"replay:{file}", cycles=None)
        replayed = [each.verdict for each in workspace.store.versions(f"demo-{name}")[1:]]
        assert [(each.outcome, each.gain) for each in replayed] == [(each.outcome, each.gain) for each in live]
        assert workspace.store.line(f"demo-{name}").arena == DUEL


def test_a_rival_that_forfeits_now_and_then_stays_in_the_pool(workspace, executor, tmp_path):
    (tmp_path / "shaky.py").write_text(brain(first="assert view.sign > 0.05"))
    verdicts = run_duel(workspace, executor, [brain(0.6), brain(1.2)], "rivals: shaky.py", start=brain(0.001))
    assert outcomes(verdicts) == ["accepted"] * 2 and all("shaky.py" in each.against for each in verdicts)


def test_no_author_is_paid_while_no_rival_can_finish_a_game(workspace, executor, tmp_path):
    (tmp_path / "broken.py").write_text("def move(view):\n    return None\n")
    stopped = run(workspace, executor, write_brief(tmp_path, "rivals: broken.py", arena=CROWD), Script())
    assert "finished no game against any rival" in stopped and workspace.book.totals("line").calls == 0


def test_games_that_are_played_ahead_have_no_say_in_the_verdict(workspace, executor, monkeypatch):
    verdicts = []
    for ahead in (0, 400):
        monkeypatch.setattr(GameBank, "_worth_playing", lambda *_, games=ahead: games)
        source = brain(2, first="assert view.sign > 0.003")
        verdicts += run_duel(workspace, executor, [source], start=brain(), name=f"ahead{ahead}")
    assert outcomes(verdicts) == ["accepted"] * 2 and verdicts[0].gain == verdicts[1].gain


@pytest.mark.parametrize("seed", range(3))
def test_perfect_play_is_accepted_though_a_variant_leaves_less_to_gain(workspace, executor, tmp_path, seed):
    (tmp_path / "fair.py").write_text(sticks_brain(0.6))
    brief = write_brief(tmp_path, "start_from: fair.py\nrivals: [timid, expert]")
    run(workspace, executor, brief, Script(submitting(PERFECT)), seed=seed)
    assert workspace.store.version("line", 2).accepted
