"""The workflow: every way in which a line can go from one stage to the next.

    review ─ new cycle ─→ brief → pool ─ improve ───→ candidate ─→ measure → propose → gate
       │                    ↑       └─── challenge ─→ challenger ──↑ ↑                  │
       ├─── resume ─────────│────────────────────────────────────────┘                  ├─ accept ─→ league → score
       ├─── plateau ─→ plateau ─ pause ─→ pause → review                                ├─ join the pool ───→ score
       └─── finished ─→ end                                                             └─ reject ──────────→ score

After `score`, the line is back at `review`.

Any stage can also stop the run, at a limit on money or time, or at a plateau. Each looks for its result in the
workspace before it does any work, so the next run takes up where that one stopped.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace

from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from harness.run.limits import LimitReached
from harness.workflow import stages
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


def after_gate(state: State) -> str:
    assert state.version.verdict
    return {"accepted": "accept", "joined": "join the pool"}.get(state.version.verdict.outcome, "reject")


def build_graph() -> StateGraph[State]:
    graph = StateGraph(State)
    graph.add_edge(START, "review")
    review_edges = {"new cycle": "brief", "resume": "measure", "plateau": "plateau", "finished": "finish"}
    _add(graph, stages.review, review_edges, after_review)
    _add(graph, stages.plateau, {"go on": "brief", "pause": "pause"}, after_plateau)
    _add(graph, stages.pause, {"go on": "review"})
    _add(graph, stages.brief, {"go on": "pool"})
    _add(graph, stages.pool, {"improve": "candidate", "challenge": "challenger"}, after_pool)
    _add(graph, stages.candidate, {"go on": "measure"})
    _add(graph, stages.challenger, {"go on": "measure"})
    _add(graph, stages.measure, {"go on": "propose"})
    _add(graph, stages.propose, {"go on": "gate"})
    _add(graph, stages.gate, {"accept": "league", "join the pool": "score", "reject": "score"}, after_gate)
    _add(graph, stages.league, {"go on": "score"})
    _add(graph, stages.score, {"go on": "review"})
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
            return replace(state, stopped=str(limit), ran_out_of=limit.ran_out_of)

    def edge(state: State) -> str:
        if state.stopped:
            return "stop"
        return choose(state) if choose else "go on"

    targets: dict[Hashable, str] = {"stop": "finish"}
    targets.update(edges.items())
    graph.add_node(stage.__name__, node)
    graph.add_conditional_edges(stage.__name__, edge, targets)
