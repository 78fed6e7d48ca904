"""One contract for every learner, on real games in the sandbox."""

import io
import os
import pkgutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from brains.learners.protocol import Terms
from harness.arenas.registry import house_brains
from harness.evaluation.matchup import build_matchup
from harness.matches.executor import Executor
from harness.matches.match import Match, Player
from harness.training.learner_handle import as_brain, recruits
from harness.training.methods import METHODS, parse
from harness.training.rollouts import STEPS_A_SELF, RolloutMatches, as_rollout
from harness.workflow.learner_plan import learners_brief
from sim.npz import packed

os.environ["PJRT_NPROC"] = "1"
SOCCER = {"rivals": "chaser", "yardstick": "daa", "games": 64, "ticks": 2000}
TERRITORY = {"rivals": "grazer,hunter", "yardstick": "surveyor", "games": 48}
GUARD = {"role": "guard", "rivals": "beeline,bull,swimmer", "yardstick": "looper", "games": 16}
TACKLE = {"role": "tackle", "rivals": "greeter,anchor,mirror", "yardstick": "backpedaller", "games": 16}


@pytest.fixture(scope="module")
def executor():
    with Executor(workers=1) as alone:  # two would each compile every brain
        yield alone


def case(spelling, steps, terms, group, *marks):
    name = f"{spelling} {terms.get('role', '')}".strip()
    return pytest.param(spelling, steps, terms, id=name, marks=[pytest.mark.xdist_group(group), *marks])


def build(spelling, role="team", seed=0):
    method, options = parse(spelling)
    squad = recruits([Player(name, house_brains("soccer")[name]) for name in ("chaser", "snooker", "column")])
    kind = pkgutil.resolve_name(f"brains.learners.{METHODS[method].learner}")
    return kind(Terms(role, options, squad), np.random.default_rng(seed))


@pytest.mark.parametrize(
    ("spelling", "steps", "terms"),
    [
        case("ppo", 20, SOCCER | {"is_written": False}, "networks", pytest.mark.slow),
        case("es", 10, SOCCER, "networks"),
        case("gp", 8, SOCCER | {"rivals": "wall"}, "programs"),
        case("coach", 4, SOCCER | {"rivals": "wall"}, "programs"),
        case("reinforce", 10, TERRITORY, "territory", pytest.mark.slow),
        case("tabular", 30, GUARD, "passrush", pytest.mark.slow),
        case("tabular:reward=outcomes", 20, TACKLE, "passrush", pytest.mark.slow),
        case("ppo:reward=goals", 60, SOCCER, "networks", pytest.mark.slow),
        case("ppo:imitate=snooker", 12, SOCCER, "networks", pytest.mark.slow),
        case("gp:vocabulary=geometry", 15, SOCCER, "programs", pytest.mark.slow),
    ],
)
def test_a_learner_beats_its_untrained_self_held_out(workspace, executor, spelling, steps, terms):
    method, options = parse(spelling)
    brief = learners_brief(method, METHODS[method].game, terms.get("role"), terms["rivals"])
    matchup, house, rng = build_matchup(brief, workspace, "line"), house_brains(brief.arena), np.random.default_rng(1)
    learner = build(spelling, matchup.role.name)
    player = Player("learner", as_brain(learner.practice_brain()), brief.guardrails.grants)
    practice = RolloutMatches(
        matchup, player, Player("teacher", house[options["imitate"]]) if "imitate" in options else None
    )
    untrained = replace(player, weights=learner.best()[None])
    for step in range(steps):
        if step % STEPS_A_SELF == STEPS_A_SELF - 1:
            practice.remember(learner.best())
        results = executor.play(practice.matches(learner.ask(rng), rng))
        assert [each.fault or each.opponent_fault for each in results] == [None] * len(results)
        learner.tell(rng, [as_rollout(each) for each in results])

    yardstick = Player("yardstick", house[terms["yardstick"]])
    players = [untrained, replace(player, weights=learner.best()[None])]
    players += [replace(player, brain=as_brain(learner.brain()))] * terms.get("is_written", True)  # `es` shares ppo's
    before, after, *written = executor.play(
        [Match(brief.arena, each, yardstick, terms["games"], 1, terms.get("ticks"), brief.role) for each in players]
    )
    assert not before.fault and after.score.interval[0] > before.score.interval[1]
    assert all(each.scores.tolist() == after.scores.tolist() for each in written)

    resumed = build(spelling, matchup.role.name, seed=99)
    resumed.state = dict(np.load(io.BytesIO(packed(learner.state))))
    assert resumed.brain() == learner.brain()
    for one, other in zip(*(each.ask(np.random.default_rng(2)) for each in (learner, resumed)), strict=True):
        assert np.array_equal(one.weights, other.weights) and np.array_equal(one.starts, other.starts)


def uncompiled(written):
    names = {}
    exec(written.source.replace("from numba import njit", "njit = lambda f=None, **_: f or (lambda g: g)"), names)
    return names["move"]


@pytest.mark.parametrize("vocabulary", ["rich", "geometry"])
def test_a_written_program_moves_as_the_interpreter_does(vocabulary):
    learner, rng, words = build(f"gp:vocabulary={vocabulary}"), np.random.default_rng(0), set()
    interpreted = uncompiled(learner.practice_brain())
    for program in learner.ask(rng)[0].weights:
        learner.state["programs"][0] = program
        words |= set(program[::2])
        places = {name: rng.uniform(0, 800, (5, 2)) for name in ("my_pos", "opp_pos")}
        ball = {"ball_pos": rng.uniform(0, 800, 2), "ball_vel": rng.normal(0, 8, 2)}
        view = SimpleNamespace(**places, **ball, my_vel=rng.normal(0, 4, (5, 2)), params=program)
        assert uncompiled(learner.brain())(view) == pytest.approx(interpreted(view))
    assert len(words) > 15


def test_rewards_are_summed_up_to_the_end_of_their_episode():
    from brains.learners.returns import discounted

    assert discounted([[1, 2, 4, 8]], [[0.5, 0, 0.5, 0.5]]).tolist() == [[2, 2, 8, 8]]
