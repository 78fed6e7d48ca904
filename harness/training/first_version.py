"""Starts a learner's line: tries its teacher or its squad, and has it write its untrained brain."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from brains.learners.team import MEMORY_SHARE, team
from harness.arenas.brain import Brain
from harness.errors import BadInput, error_context
from harness.evaluation.admission import is_house_brain, require_no_yardstick, require_playable
from harness.evaluation.guardrails import Play
from harness.matches.match import Player
from harness.matches.trial import trial_match
from harness.prompts import say
from harness.run.context import Run
from harness.training.learner_handle import LearnerHandle, as_brain, recruits
from harness.workspace.brief import Brief
from harness.workspace.records import Line, Training


def admit_sources(
    run: Run, brief: Brief, training: Training, teacher: Player | None, squad: Sequence[Player]
) -> Training:
    """Try the brains that a learner builds on, and return its training with those that can be used stored in it."""
    store, matchup = run.workspace.store, run.matchup(brief)
    play = partial(run.play, "a trial of the brains that it builds on")
    if teacher:
        with error_context("`imitate`"):
            require_playable(teacher, matchup.reference, matchup.role, play)
    squad = _fit_for_a_team(run, brief, squad, play) if squad else ()
    for player in filter(None, (teacher, *squad)):
        if not is_house_brain(player, matchup.reference):
            require_no_yardstick(player, matchup.reference, matchup.role, store, play)
    stored_teacher = store.entrant(teacher, run.line.role) if teacher else None
    stored_squad = tuple(store.entrant(each, run.line.role) for each in squad)
    return training.model_copy(update={"teacher": stored_teacher, "squad": stored_squad})


def untrained_brain(run: Run, line: Line) -> Brain:
    """The brain that the line's learner writes before any training."""
    with LearnerHandle(line, run.workspace.store) as learner, run.billing_cpu("training", learner.cpu_seconds):
        return as_brain(learner.call(run.deadline.check, "brain"))


def _fit_for_a_team(run: Run, brief: Brief, squad: Sequence[Player], play: Play) -> Sequence[Player]:
    """The brains of the squad that can play in a team.

    All are tried in one file first, since each has to be compiled.
    """
    matchup = run.matchup(brief)

    def problem(players: Sequence[Player]) -> str | None:
        alone = np.repeat(np.arange(len(players), dtype=np.float32)[:, None], matchup.role.move_shape[0], axis=1)
        practice = Player("a team", as_brain(team(recruits(players))), brief.guardrails.grants, alone)
        [trial] = play([replace(trial_match(practice, matchup.reference, matchup.role), games=2 * len(players))])
        return say("forfeit", fault=trial.fault) if trial.fault else None

    if not problem(squad):
        return squad
    problems = {player.name: problem([player]) for player in squad}
    for name, text in problems.items():
        if text:
            run.progress.notice(
                f"`{name}` is left out of the squad. In a team it has {MEMORY_SHARE} floats of memory, no extra "
                f"packages, and its code is the body of a function. {text}"
            )
    if not (fit := [each for each in squad if not problems[each.name]]):
        raise BadInput("`squad`: none of its brains can play in a team.")
    return fit
