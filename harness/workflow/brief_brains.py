"""Refuses a starting brain that cannot play, and a yardstick in disguise, before any author meets them."""

from dataclasses import replace
from functools import partial

from harness.errors import error_context
from harness.evaluation.admission import is_house_brain, require_no_yardstick, require_playable
from harness.matches.match import Player
from harness.run.context import Run
from harness.workflow.plan import Plan


def try_brief_brains(run: Run, plan: Plan) -> None:
    """Try those of a plan's brains that the line has not met. The games are billed to its latest version's brief."""
    store, reference, role = run.workspace.store, plan.matchup.reference, plan.matchup.role
    run = run.billed_to("brief", max(store.count_versions(plan.line.name), 1))
    play = partial(run.play, "a trial of the brief's own brains")
    pinned = [each.brain for each in store.pinned_rivals(plan.line.name).values()]

    def is_new(player: Player) -> bool:
        return player.brain not in pinned and not is_house_brain(player, reference)

    if plan.starter and is_new(plan.starter):
        starter = replace(plan.starter, grants=plan.brief.guardrails.grants)
        with error_context("`start_from`"):
            require_playable(starter, reference, role, play)
            require_no_yardstick(starter, reference, role, store, play)
    other_rivals = run.matchup(plan.other_brief).rivals if plan.other_brief else ()
    for rival in filter(is_new, (*plan.matchup.rivals, *other_rivals)):
        with error_context("`rivals`"):
            require_no_yardstick(rival, reference, plan.matchup.arena.opposite(role), store, play)
