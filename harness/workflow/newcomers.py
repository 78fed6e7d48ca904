"""Refuses a starting brain that cannot play, and a yardstick in disguise, before any author meets them."""

from dataclasses import replace
from functools import partial

from harness.arenas.registry import house_brains
from harness.errors import BadInput
from harness.evaluation.guardrails import trial_match
from harness.evaluation.held_out import find_twin, yardsticks_in_seat
from harness.prompts import say
from harness.run.context import Run
from harness.workflow.plan import Plan
from harness.workspace.records import Version


def try_newcomers(run: Run, plan: Plan) -> None:
    matchup, store = plan.matchup, run.workspace.store
    known = [
        *house_brains(matchup.reference).values(),
        *(each.brain for each in store.pinned_rivals(run.line.name).values()),
    ]
    version = Version(line=plan.line.name, number=max(len(store.versions(plan.line.name)), 1), brief=plan.brief)
    rivals = (*matchup.rivals, *(run.matchup_for(plan.other_brief).rivals if plan.other_brief else ()))
    newcomers = [("rivals", each, matchup.arena.opposite(matchup.role)) for each in rivals if each.brain not in known]
    play = partial(run.play, version, "a trial of the brief's own brains")
    if plan.starter and plan.starter.brain not in known:
        starter = replace(plan.starter, grants=plan.brief.guardrails.grants)
        [trial] = play([trial_match(starter, matchup.reference, matchup.role)])
        if trial.fault:
            raise BadInput(f"`start_from`: `{starter.name}` cannot play. {say('forfeit', fault=trial.fault)}")
        newcomers.append(("start_from", starter, matchup.role))
    for key, player, role in newcomers:
        if twin := find_twin(
            player, yardsticks_in_seat(matchup.reference, role, store).values(), matchup.reference, role, play
        ):
            raise BadInput(f"`{key}`: `{player.name}` plays exactly like the yardstick `{twin.name}`. Remove it.")
