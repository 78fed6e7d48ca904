"""The graph's stages. Each may run twice after a crash, so it looks for its own result first."""

import time
from dataclasses import replace

from harness.author.relay.mailbox import Mailbox
from harness.evaluation.matchup import no_legal_step
from harness.evaluation.pool.choice import choose_pool
from harness.run.context import Run
from harness.run.limits import LimitReached
from harness.workflow.brief_edits import BriefFollower
from harness.workflow.challengers import as_challenger, first_draft, is_due_a_challenger
from harness.workflow.gate.verdict import judge_candidate
from harness.workflow.league_games import owed
from harness.workflow.next_brief import choose_next_brief
from harness.workflow.next_version import next_version, open_version
from harness.workflow.plan import Plan
from harness.workflow.plateau_report import notice_plateau
from harness.workflow.state import State
from harness.workspace import notebook

MAX_EMPTY_CYCLES = 2
POLL_SECONDS = 0.5  # while a paused line waits


def review(state: State) -> State:
    """Between cycles: take up any edit to the brief, look for a plateau, and see whether another cycle can begin."""
    if not state.version.finished:
        return state
    if state.run.stalls.stop:
        raise LimitReached(state.run.stalls.stop)
    plan = BriefFollower().edited_plan(state.run, state.plan) or state.plan
    run = state.run.with_limits(plan.limits)
    if run.limits != state.run.limits:
        state.league.stop()  # which would go on under the old ones
    is_at_plateau = plan.author.is_live and notice_plateau(run, plan.brief)
    has_cycles_left = state.version.cycle < run.cycles and plan.author.can_afford_a_cycle(run)
    if has_cycles_left and state.has_run_a_cycle:
        _require_a_recent_brain(run)
    if has_cycles_left and not run.deadline.has_time_for_a_cycle():
        raise run.deadline.out_of_time()
    return replace(
        state, plan=plan, run=run, is_at_plateau=is_at_plateau, has_cycles_left=has_cycles_left, next_brief=None
    )


def plateau(state: State) -> State:
    """Choose the next brief of a line that has stopped gaining, or stop it there if its brief asks."""
    next_brief = choose_next_brief(state.run, state.plan, is_at_plateau=True)
    if state.plan.brief.plateau.then == "stop" and not next_brief.answers_a_plateau:
        raise LimitReached(
            f"The line has stopped at a plateau, as its brief asks. {_ways_on(state.plan)}, and run it again."
        )
    return replace(state, next_brief=next_brief)


def pause(state: State) -> State:
    """Wait for a steer or a new brief, with the run's clock standing still. If nobody is there, stop instead."""
    run, plan = state.run, state.plan
    paused = f"The line has paused at a plateau, and spends nothing. {_ways_on(plan)}"
    if not (state.waits and plan.file):
        raise LimitReached(f"{paused}, and run it again.")
    state.league.catch_up(run)  # so that the person has every score, and a paused line spends nothing
    notebook.publish(run.workspace, run.line.name)
    run.progress.notice(f"{paused}. Waiting here; Ctrl-C loses nothing.")
    run.progress.show(activity="waiting for a person")
    follower = BriefFollower()
    while not run.workspace.store.waiting_steers(run.line.name):
        if edited := follower.edited_plan(run, plan):
            return replace(state, plan=edited, run=run.with_limits(edited.limits))
        time.sleep(POLL_SECONDS)
        run = replace(run, deadline=run.deadline.postponed(POLL_SECONDS))
    return replace(state, run=run)


def brief(state: State) -> State:
    """Choose the next cycle's brief, unless a plateau has, and refuse one that the line cannot go on under."""
    run, author, store = state.run, state.plan.author, state.run.workspace.store
    next_brief = state.next_brief or choose_next_brief(run, state.plan, is_at_plateau=False)
    guardrails, incumbent = next_brief.brief.guardrails, store.player(store.incumbent(run.line.name))
    if not author.is_recorded and (problem := no_legal_step(incumbent.brain, guardrails)):
        raise LimitReached(f"The line cannot go on: its incumbent {problem}")
    if guardrails.no_recipe:
        author.vet(run.billed_to("brief", state.version.number + 1), next_brief.brief.goal)
    return replace(state, next_brief=next_brief)


def pool(state: State) -> State:
    """Choose the next cycle's opponents, and whether to spend it on a challenger."""
    assert state.next_brief
    version = next_version(state.run, state.next_brief)
    run = state.run.enter("measure", version)
    is_recorded_challenge = state.plan.author.takes_a_challenge(version.cycle, is_due=False)
    if (version.gate_pool == "fixed" or state.plan.author.keeps_verdicts) and not is_recorded_challenge:
        return replace(state, pool=(), wants_a_challenger=False)
    opponents = choose_pool(run.workspace, run.line, run.bank(version.brief))
    if not opponents:
        raise LimitReached(
            "The line cannot go on: its incumbent finished no game against any rival, as one side always forfeited. "
            f"`harness play {run.line.name} RIVAL` shows why. Mend that brain, or name other `rivals` in the brief."
        )
    is_unanswered_plateau = state.is_at_plateau and not state.next_brief.answers_a_plateau
    is_due = is_due_a_challenger(run, version, opponents, is_unanswered_plateau)
    wants_one = state.plan.author.takes_a_challenge(version.cycle, is_due) and bool(
        first_draft(run, version, opponents)
    )
    return replace(state, pool=tuple(opponents), wants_a_challenger=wants_one)


def candidate(state: State) -> State:
    """Open a version that is meant to replace the incumbent."""
    assert state.next_brief
    open_version(state.run, state.plan.author, next_version(state.run, state.next_brief), state.next_brief, state.pool)
    return state


def challenger(state: State) -> State:
    """Open a version that is meant to beat the incumbent, and to join its pool."""
    assert state.next_brief
    version = as_challenger(state.run, next_version(state.run, state.next_brief), state.pool)
    open_version(state.run, state.plan.author, version, state.next_brief, state.pool)
    state.run.progress.notice(
        f"Cycle {version.cycle} is spent on a challenger: a brain that is meant to beat the incumbent."
    )
    return state


def measure(state: State) -> State:
    """Measure the incumbent, for the author's opening report."""
    version = state.version
    state.plan.author.measure(state.run.enter("measure", version), version)
    return replace(state, has_run_a_cycle=True)


def propose(state: State) -> State:
    """Have the author write its candidate."""
    version = state.version
    run = state.run.enter("propose", version)
    if not version.proposed:
        assert state.propose
        state.propose(run, run.workspace.store.save(version, model=state.plan.author.name))
    return state


def gate(state: State) -> State:
    """Judge the candidate. If it is accepted, it becomes the incumbent."""
    version = state.version
    run = state.run.enter("gate", version)
    if not version.verdict:
        verdict = judge_candidate(run, version)
        with run.workspace.transaction():
            version = run.workspace.store.save_verdict(version, verdict)
            if not version.accepted:
                run.gate_store.drop_series(version.number)
        run.progress.watcher.verdict(version)
    notebook.publish(run.workspace, run.line.name)
    return state


def enrol(state: State) -> State:
    """Put an accepted version down for a round of the league. A study's lines play none."""
    if not state.plan.in_study:
        state.run.workspace.store.save(state.version, owed=("round",))
    return state


def close(state: State) -> State:
    """End the cycle, and put its version down for the yardsticks. A study scores its lines once it is over."""
    version = state.version
    owed_games = () if state.plan.in_study else (*version.owed, "yardsticks")
    state.run.workspace.store.save(version, finished=True, owed=owed_games)
    return state


def league_in_background(state: State) -> State:
    """Start the league and yardstick games that are owed, to be played while the author is writing."""
    state.league.start(state.run)
    return state


def finish_round(state: State) -> State:
    """Wait for the rest of the incumbent's league round."""
    state.league.catch_up(state.run.enter("league", state.version), ("round",))
    return state


def league(state: State) -> State:
    """Play all the league and yardstick games that are still owed."""
    if owed(state.run) and not state.is_dry_run:
        state.league.catch_up(state.run.enter("league", state.version))
    return state


def finish(state: State) -> State:
    """End the run, and leave word of the reason for an outside author."""
    Mailbox(state.run.workspace, state.run.line.name).note_ending(state.ran_out_of if state.stopped else "cycles")
    return state


def _require_a_recent_brain(run: Run) -> None:
    recent = run.workspace.store.versions(run.line.name)[1:][-MAX_EMPTY_CYCLES:]
    if len(recent) == MAX_EMPTY_CYCLES and not any(each.brain for each in recent):
        raise LimitReached(f"The author wrote no brain in {MAX_EMPTY_CYCLES} cycles. {run.stalls.last_ending}".strip())


def _ways_on(plan: Plan) -> str:
    """How a person can answer a plateau. A study's briefs are copies, which cannot be edited."""
    steer = f'use `harness steer {plan.line.name} "…"`'
    return f"To go on, {steer}" if plan.in_study else f"To go on, edit the brief or {steer}"
