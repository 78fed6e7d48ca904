"""Founds a learner's line: tries its teacher or its squad, and has it write its untrained self."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from brains.learners.team import MEMORY_SHARE, team
from harness.arenas.registry import house_brains
from harness.errors import BadInput
from harness.evaluation.guardrails import Play, trial_match
from harness.evaluation.held_out import find_twin, yardsticks_in_seat
from harness.matches.match import Player
from harness.prompts import say
from harness.run.context import Run
from harness.training.learner_handle import LearnerHandle, as_brain, recruits
from harness.training.sources import inheritance
from harness.workflow.plan import Plan
from harness.workspace.records import Version


def start_learner(run: Run, plan: Plan) -> Plan:
    """The plan with its line complete, and with the untrained brain as its starter."""
    training = plan.line.training
    assert training
    store, version = run.workspace.store, Version(line=plan.line.name, number=1, brief=plan.brief)
    play = partial(run.play, version, "a trial of the brains that it builds on")
    if plan.teacher:
        _try_teacher(plan.teacher, plan, play)
    if plan.squad:
        plan = replace(plan, squad=tuple(_fit_for_a_team(run, plan, play)))
    for player in plan.sources:
        _refuse_a_twin(player, run, plan, play)
    found = {
        "teacher": plan.teacher and store.entrant(plan.teacher, plan.line.role),
        "squad": tuple(store.entrant(each, plan.line.role) for each in plan.squad),
        "inherited": inheritance(run.workspace, [each.name for each in plan.sources]),
    }
    line = plan.line.model_copy(update={"training": training.model_copy(update=found)})
    with LearnerHandle(line, store) as learner, run.billing_cpu(version, "training", learner.cpu_seconds):
        brain = as_brain(learner.call(run.check_time, "brain"))
    return replace(plan, line=line, starter=Player(f"untrained {plan.request.model}", brain))


def _try_teacher(teacher: Player, plan: Plan, play: Play) -> None:
    [trial] = play([trial_match(teacher, plan.matchup.reference, plan.matchup.role)])
    if trial.fault:
        raise BadInput(f"`imitate`: `{teacher.name}` cannot play. {say('forfeit', fault=trial.fault)}")


def _refuse_a_twin(player: Player, run: Run, plan: Plan, play: Play) -> None:
    matchup = plan.matchup
    yardsticks = yardsticks_in_seat(matchup.reference, matchup.role, run.workspace.store).values()
    is_known = player.brain in house_brains(matchup.reference).values()
    if not is_known and (twin := find_twin(player, yardsticks, matchup.reference, matchup.role, play)):
        raise BadInput(f"`{player.name}` plays exactly like the yardstick `{twin.name}`. Nothing is trained on those.")


def _fit_for_a_team(run: Run, plan: Plan, play: Play) -> list[Player]:
    """All are tried in one file first, since each file has to be compiled."""

    def problem(players: Sequence[Player]) -> str | None:
        alone = np.repeat(np.arange(len(players), dtype=np.float32)[:, None], plan.matchup.role.move_shape[0], axis=1)
        practice = Player("a team", as_brain(team(recruits(players))), plan.brief.guardrails.grants, alone)
        [trial] = play(
            [replace(trial_match(practice, plan.matchup.reference, plan.matchup.role), games=2 * len(players))]
        )
        return say("forfeit", fault=trial.fault) if trial.fault else None

    if not problem(plan.squad):
        return list(plan.squad)
    problems = {player.name: problem([player]) for player in plan.squad}
    for name, text in problems.items():
        if text:
            run.watcher.notice(
                f"`{name}` is left out of the squad. In a team it has {MEMORY_SHARE} floats of memory, no extra "
                f"packages, and its code is the body of a function. {text}"
            )
    if not (fit := [each for each in plan.squad if not problems[each.name]]):
        raise BadInput("`squad`: none of its brains can play in a team.")
    return fit
