"""A learner's line, as `harness train` and `harness compare` run it."""

import json
import threading
import time
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from brains.learners import soccer_network
from brains.learners.team import team
from brains.learners.writing import trained_brain
from harness.arenas import showcase
from harness.arenas.brain import Brain
from harness.arenas.registry import house_brains
from harness.author.steering import steer
from harness.errors import BadInput
from harness.evaluation.league.members import retire
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.yardsticks import is_copy
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from harness.matches.worker_pool import WorkerPool
from harness.run.context import Run
from harness.run.progress import Watcher
from harness.training import trainer
from harness.training.learner_handle import as_brain, recruits
from harness.training.schedule import seconds_to_train
from harness.workflow.learner_plan import TrainingRequest, plan_training
from harness.workflow.plan import Request, make_plan
from harness.workflow.start import run_line
from harness.workflow.study.design import StudyRequest, design_study
from harness.workflow.study.groups import find_groups
from harness.workspace.audit import audit
from harness.workspace.brief import Brief
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.recording import record_line
from harness.workspace.records import Entrant, Line, LineLimits, Replay, Training, Verdict, Version
from ledger.entries import Charge
from sim.npz import packed
from tests.scripts import cli, write_brief

CENT = Decimal("0.01")
in_the_pass_rush = pytest.mark.xdist_group("passrush")
TRESPASSER = "def move(view):\n    open({!r}, 'w').close()\n"


class Listener(Watcher):
    def __init__(self, stop_at_step=None):
        self.notices, self.stop_at_step = [], stop_at_step

    def notice(self, text):
        self.notices.append(text)

    def status(self, status):
        if status.step == self.stop_at_step:
            raise KeyboardInterrupt


def train(workspace, executor, watcher=None, method="tabular", **terms):
    terms = {"budget_usd": CENT, "role": "guard", "rivals": "beeline", "cycles": 1, "steps": 12, "seed": 1} | terms
    return run_line(workspace, plan_training(workspace, TrainingRequest(method, **terms)), executor, watcher)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, executor):
    folder, listener = tmp_path_factory.mktemp("trained"), Listener()
    (folder / "harness.toml").write_text("[league]\ngames_in_a_run = 2\nyardstick_games = 4\n")
    with Workspace.open(folder) as workspace:
        for name in ("gatekeeper", "schemer", "anchor", "mirror", "drifter", "bull", "swimmer"):
            retire(LeagueStore(workspace, "passrush"), name)
        assert train(workspace, executor, listener) is None
        yield workspace


@in_the_pass_rush
def test_a_learner_shares_the_gate_league_ledger_and_pages(trained):
    untrained, learnt = trained.store.versions("tabular-guard")
    assert learnt.accepted and learnt.summary == "Training steps 1 to 12." and learnt.brain != untrained.brain
    assert learnt.name in [each.name for each in LeagueStore(trained, "passrush").rounds(1)[0].field]
    assert trained.brain_file(learnt).with_suffix(".npz").exists()
    bill = trained.book.grouped("stage", "tabular-guard", 2)
    assert set(bill) == {"propose", "gate", "league"} and not any(each.calls for each in bill.values())
    assert not audit(trained).problems
    assert cli(trained.root, "report", "--no-games", "--out", "site").returncode == 0
    assert "Training steps 1 to 12." in (trained.root / "site/version-tabular-guard.v002.html").read_text()


@in_the_pass_rush
@pytest.mark.slow
def test_a_stopped_learner_resumes_and_learns_the_same(trained, executor, monkeypatch):
    monkeypatch.setattr(trainer, "SECONDS_A_SAVE", 0)
    with pytest.raises(KeyboardInterrupt):
        train(trained, executor, Listener(stop_at_step=5), line="stopped")
    with pytest.raises(KeyboardInterrupt):  # it never goes back to the start
        train(trained, executor, Listener(stop_at_step=9), line="stopped")
    assert train(trained, executor, Listener(stop_at_step=3), line="stopped", rivals=None) is None
    assert trained.store.version("stopped", 2).brain == trained.store.version("tabular-guard", 2).brain


@in_the_pass_rush
def test_a_learners_line_is_no_authors(trained, executor):
    brief = write_brief(trained.root, "role: guard", arena="passrush")
    for attempt, complaint in (
        (lambda: make_plan(trained, Request(brief, "relay", "tabular-guard")), "trained by `tabular`"),
        (lambda: train(trained, executor, None, "tabular:reward=outcomes", line="tabular-guard"), "and stays so"),
        (lambda: steer(trained, "tabular-guard", "Do better."), "no author to steer"),
        (lambda: record_line(trained, "tabular-guard"), "no turns of its own to record"),
    ):
        with pytest.raises(BadInput, match=complaint):
            attempt()


@in_the_pass_rush
def test_a_rival_stays_in_the_sandbox_and_its_forfeits_teach_nothing(workspace, executor):
    mark, listener = workspace.root / "mark", Listener(stop_at_step=3)
    (workspace.root / "rival.py").write_text(TRESPASSER.format(str(mark)))
    with pytest.raises(KeyboardInterrupt):
        train(workspace, executor, listener, rivals="beeline,rival.py")
    [notice] = [each for each in listener.notices if "out of the pool" in each]
    assert "PermissionError" in notice and not mark.exists()


@pytest.mark.slow
def test_a_learner_spends_its_budget_and_no_more_and_goes_on_with_more(tmp_path):
    spent = []
    for budget in (0.0025, 0.0035):
        done = cli(tmp_path, "train", "tabular", "--budget", budget, "--workers", 1, "--json")
        report = json.loads(done.stdout)
        assert report["stopped"] is None and all(each["outcome"] for each in report["versions"])
        spent.append(report["bill"]["total_usd"])
        assert budget - 0.002 < spent[-1] < budget
    assert spent[1] > spent[0]


@pytest.mark.slow
def test_a_study_of_learners_runs_and_is_scored(tmp_path):
    done = cli(tmp_path, "compare", "tabular", "tabular:reward=outcomes", "--budget", 0.0025, "--repeats", 1, "--json")
    arms = json.loads(done.stdout)["arms"]
    assert [arm["name"] for arm in arms] == ["tabular", "tabular:reward=outcomes"]
    assert all(arm["score"] > arm["by_cycles"][0]["score"] and arm["lines"][0]["usd"] < 0.0025 for arm in arms)


@pytest.mark.parametrize(
    ("method", "terms", "complaint"),
    [
        ("pp0", {}, "no learner `pp0`"),
        ("ppo", {"arena": "territory"}, "For territory there is reinforce"),
        ("es", {"options": {"imitate": "planner"}}, "no option `imitate`"),
        ("gp:vocabulary=poor", {}, "rich and geometry"),
        ("ppo:reward=goals", {"options": {"reward": "shaped"}}, "one value"),
        ("ppo:imitate=daa", {}, "yardstick"),
        ("ppo:imitate=nobody", {}, "no brain `nobody`"),
        ("gp", {"rivals": "wall,daa"}, "yardstick"),
        ("coach:squad=wall,daa", {}, "`daa` is sealed or held out"),
        ("coach:squad=wall,planner", {}, "`planner` is sealed"),
        ("coach:squad=wall", {}, "2 to 16"),
        ("tabular", {"role": "keeper"}, "no role"),
        ("ppo", {"budget_usd": Decimal("0.001")}, r"needs a budget of \$0.0023"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_stored(workspace, method, terms, complaint):
    with pytest.raises(BadInput, match=complaint):
        plan_training(workspace, TrainingRequest(method, **{"budget_usd": CENT} | terms)).require_budget(workspace, 2)
    assert not workspace.store.lines()


def test_a_coach_picks_from_the_league_but_for_sealed_brains(workspace):
    squad = {each.name for each in plan_training(workspace, TrainingRequest("coach", budget_usd=CENT)).author.squad}
    assert squad == {"chaser", "column", "swarm", "sweepers", "bruiser", "wall", "snooker"}


def test_each_brain_in_a_team_keeps_its_names_values_memory_and_arrays(executor):
    source = """from __future__ import annotations
from pathlib import Path
import numpy as np
TUNABLE = {"push": (%s, -1, 1)}
with np.load(Path(__file__).with_suffix(".npz")) as file:
    WAY = file["way"]
def move(view):
    view.memory[0] += 1
    return np.full((5, 2), view.params.push * view.memory[0] * WAY)
"""
    squad = [
        Player("one", Brain(source % push, packed({"way": np.array(way)}))) for push, way in ((0.5, 1), (0.25, -4))
    ]
    both = Player("team", as_brain(team(recruits(squad), [1, 0, 0, 1, 1])))
    match = Match("soccer", both, Player("chaser", house_brains("soccer")["chaser"]), 1, 0, 3, sampled=("time",))
    [result] = executor.play([match])
    assert result.tapes[0]["move"][..., 0].tolist() == [[-n, n / 2, n / 2, -n, -n] for n in (1, 2, 3)]


def test_a_lineage_has_what_its_teacher_or_squad_cost_once(workspace):
    def found(name, seconds, **facts):
        workspace.store.add_line(Line(name=name, arena="soccer", role="team", seed=0, **facts))
        for number in (1, 2):
            verdict = Verdict(outcome="accepted", reason="")
            workspace.store.save(Version(line=name, number=number, brief=Brief(goal=""), verdict=verdict))
            workspace.book.charge_cpu(Charge(name, number, "propose", "training"), seconds)

    found("teacher", 900)
    teacher = Entrant(name="teacher/v002", role="team", brain="")
    found("clone", 450, training=Training(method="ppo", options={}, teacher=teacher))
    found("demo-x", 9, replay=Replay(recording="", model="m", tokens_usd=Decimal(3), estimated=True))

    lineages = Lineages(workspace)
    assert lineages.cost("clone/v002").total_usd == pytest.approx(3 * CENT)
    assert workspace.book.spent_usd("clone") == pytest.approx(CENT)
    squad = lineages.cost("clone/v001", "teacher/v001", "wall", "demo-x/v002")
    assert (squad.cpu_usd, squad.tokens_usd, squad.estimated) == (pytest.approx(Decimal("0.025")), 3, True)
    assert lineages.cost("showcase").tokens_usd == showcase.lineage().tokens_usd


def test_learners_join_briefs_in_a_study_at_one_budget(workspace):
    brief = write_brief(workspace.root, "rivals: wall\nstart_from: wall", arena="soccer", name="mine")
    request = {"briefs": [brief], "model": "relay", "learners": ["gp", "ppo:reward=goals"]}
    design = design_study(workspace, StudyRequest(**request, budget_usd=CENT, repeats=1))
    assert [arm.name for arm in design.study.arms] == ["mine", "gp", "ppo:reward=goals"]
    assert {(plan.limits.budget_usd, plan.brief.rivals) for plan in design.plans.values()} == {(CENT, ("wall",))}
    with pytest.raises(BadInput, match="equal dollars"):
        design_study(workspace, StudyRequest(**request))


def test_what_a_brief_seals_is_kept_from_a_coach_beside_it(workspace):
    brief = write_brief(workspace.root, "guardrails: {sealed: [snooker]}", arena="soccer")
    request = StudyRequest([brief], model="relay", learners=["coach", "ppo:imitate=showcase"], budget_usd=CENT)
    design = design_study(workspace, request)
    squad = [each.name for each in design.plans["study1-coach-1"].author.squad]
    assert "wall" in squad and "snooker" not in squad
    assert design.inherited_usd == {"ppo:imitate=showcase": showcase.lineage().total_usd}


def test_two_networks_are_no_copies_of_each_other():
    one, same, other = (as_brain(trained_brain(soccer_network, np.full(3, each))) for each in (1.0, 1.0, 2.0))
    assert is_copy(Brain(one.source + "# mine", one.arrays), same) and not is_copy(one, other)


def test_a_clone_and_its_teacher_are_not_independent(workspace):
    teacher = Entrant(name="teacher/v001", role="team", brain="")
    for name, training in (("teacher", None), ("clone", Training(method="ppo", options={}, teacher=teacher))):
        workspace.store.add_line(Line(name=name, arena="soccer", role="team", seed=len(name), training=training))
    with pytest.raises(BadInput, match="not independent"):
        find_groups(workspace, ["teacher", "clone"])


def test_cycles_grow_and_the_last_takes_what_is_left(workspace):
    workspace.store.add_line(line := Line(name="line", arena="soccer", role="team", seed=0))
    run = Run.start(workspace, line, LineLimits(budget_usd=4 * CENT, cycles=9, max_minutes=1), Executor(1), Watcher())
    first, second = (Version(line="line", number=cycle + 1, cycle=cycle, brief=Brief(goal="")) for cycle in (1, 2))
    assert seconds_to_train(run, first) == 60
    workspace.book.charge_cpu(Charge("line", 2, "propose", "training"), 400)
    assert (seconds_to_train(run, first), seconds_to_train(run, second)) == (-340, 300)
    assert seconds_to_train(replace(run, cycles=2), second) == pytest.approx(3600 - 400 - 100 - 73, abs=1)


def test_a_free_core_goes_to_whoever_has_spent_least():
    pool, served = WorkerPool(1, object), []
    [core] = pool.acquire("first", 1)

    def queue(spent):
        [hired] = pool.acquire(object(), 1, 60, spent)
        served.append(spent)
        pool.release(hired)

    threads = [threading.Thread(target=queue, args=[spent]) for spent in (3, 1, 4, 2)]
    for thread in threads:
        thread.start()
    while len(pool._queue) < len(threads):
        time.sleep(0.01)
    pool.release(core)
    for thread in threads:
        thread.join()
    assert served == [1, 2, 3, 4]
