"""The workflow: every way in which a line can go from one stage to the next.

    review ─ new cycle ─→ brief → pool ─ improve ───→ candidate ─→ measure → propose → gate
       │                    ↑       └─── challenge ─→ challenger ──↑ ↑                  │
       ├─── resume ─────────│────────────────────────────────────────┘                  ├─ accept ─→ enrol → close
       ├─── plateau ─→ plateau ─ pause ─→ pause → review                                ├─ join the pool ──→ close
       └─── finished ─→ league → finish                                                 └─ reject ─────────→ close

After `close`, the line is back at `review`. Its version is owed league and yardstick games, which are played thus:

    close ─── league now ─→ league → review                    if the author leaves no core idle
    measure ─ games are owed ─→ league_in_background → propose
    propose ─ a round is owed ─→ finish_round → gate

Any stage can also stop the run, at a limit on money or time, or at a plateau, and it then goes to `league` too. Each
looks for its result in the workspace before it does any work, so the next run takes up where that one stopped.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace

from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from harness.run.limits import LimitReached
from harness.workflow import stages
from harness.workflow.league_games import owed
from harness.workflow.state import State

Stage = Callable[[State], State]
Choice = Callable[[State], str]


def after_review(state: State) -> str:
    if not state.version.finished:
        return "resume"
    if not state.has_cycles_left:
        return "finished"
    return "plateau" if state.is_at_plateau else "new cycle"


def after_plateau(state: State) -> str:
    """A steer or a rewritten brief answers a plateau. Otherwise the brief's own rule does."""
    is_answered = state.next_brief is not None and state.next_brief.answers_a_plateau
    return "pause" if state.plan.brief.plateau.then == "pause" and not is_answered else "go on"


def after_pool(state: State) -> str:
    return "challenge" if state.wants_a_challenger else "improve"


def after_measure(state: State) -> str:
    return "games are owed" if owed(state.run) and not state.is_dry_run else "go on"


def after_propose(state: State) -> str:
    """The gate plays the incumbent's league forfeits again, so it waits for that round, or timing could decide."""
    return "a round is owed" if owed(state.run, ("round",)) else "go on"


def after_gate(state: State) -> str:
    assert state.version.verdict
    return {"accepted": "accept", "joined": "join the pool"}.get(state.version.verdict.outcome, "reject")


def after_close(state: State) -> str:
    """A model leaves the cores idle while it writes. A recording takes no time, and a learner uses them itself."""
    return "league later" if state.plan.author.is_live else "league now"


def after_league(state: State) -> str:
    return "go on" if state.has_cycles_left else "finished"


def build_graph() -> StateGraph[State]:
    graph = StateGraph(State)
    graph.add_edge(START, "review")
    review_edges = {"new cycle": "brief", "resume": "measure", "plateau": "plateau", "finished": "league"}
    _add(graph, stages.review, review_edges, after_review)
    _add(graph, stages.plateau, {"go on": "brief", "pause": "pause"}, after_plateau)
    _add(graph, stages.pause, {"go on": "review"})
    _add(graph, stages.brief, {"go on": "pool"})
    _add(graph, stages.pool, {"improve": "candidate", "challenge": "challenger"}, after_pool)
    _add(graph, stages.candidate, {"go on": "measure"})
    _add(graph, stages.challenger, {"go on": "measure"})
    _add(graph, stages.measure, {"games are owed": "league_in_background", "go on": "propose"}, after_measure)
    _add(graph, stages.league_in_background, {"go on": "propose"})
    _add(graph, stages.propose, {"a round is owed": "finish_round", "go on": "gate"}, after_propose)
    _add(graph, stages.finish_round, {"go on": "gate"})
    _add(graph, stages.gate, {"accept": "enrol", "join the pool": "close", "reject": "close"}, after_gate)
    _add(graph, stages.enrol, {"go on": "close"})
    _add(graph, stages.close, {"league later": "review", "league now": "league"}, after_close)
    _add(graph, stages.league, {"go on": "review", "finished": "finish", "stop": "finish"}, after_league)
    graph.add_node("finish", stages.finish)
    graph.add_edge("finish", END)
    return graph


def run_graph(state: State, until: str | None = None) -> str | None:
    """Run a line for as long as it can go, or up to the stage `until`. Returns why it stopped early, if it did."""
    graph = build_graph().compile(interrupt_before=[until] if until else None)
    with tracing_context(enabled=False):  # whatever the environment says, since tracing would upload the run
        stopped: str | None = graph.invoke(state, {"recursion_limit": 10**8}).get("stopped")
    return stopped


def _add(graph: StateGraph[State], stage: Stage, edges: dict[str, str], choose: Choice | None = None) -> None:
    """Add a stage with its edges, and the `stop` edge that it takes if it raises `LimitReached`."""

    def node(state: State) -> State:
        try:
            return stage(state)
        except LimitReached as limit:
            if state.stopped:  # the first reason is the one to give
                return state
            return replace(state, stopped=str(limit), ran_out_of=limit.ran_out_of)

    def edge(state: State) -> str:
        if state.stopped:
            return "stop"
        return choose(state) if choose else "go on"

    targets: dict[Hashable, str] = {"stop": "league"}
    targets.update(edges.items())
    graph.add_node(stage.__name__, node)
    graph.add_conditional_edges(stage.__name__, edge, targets)
