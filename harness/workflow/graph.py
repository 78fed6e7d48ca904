"""The workflow. Its state holds only a version's number: the workspace holds the rest."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from langsmith import tracing_context

from harness.run.context import Run
from harness.workflow import stages
from harness.workflow.gate import gate
from harness.workflow.next_brief import Paused
from harness.workspace.folder import CHECKPOINTS, connect
from harness.workspace.records import Version


class State(TypedDict):
    version: int | None


def build_graph(run: Run, author: stages.Author) -> StateGraph[State]:
    def node(name: str, stage: Callable[[Run, Version], None]) -> tuple[str, Any]:
        return name, lambda state: stage(run, run.enter_stage(name, state["version"]))

    def brief(state: State) -> State:
        try:
            return {"version": stages.brief(author, run)}
        except Paused as pause:
            interrupt(str(pause))  # what a person says goes to the workspace, where this node then finds it
            raise

    graph = StateGraph(State)
    graph.add_node("brief", brief)
    graph.add_sequence(
        [
            node("measure", stages.measure),
            node("propose", partial(stages.propose, author)),
            node("gate", gate),
            node("league", stages.league),
        ]
    )
    graph.add_edge(START, "brief")
    graph.add_conditional_edges("brief", lambda state: "measure" if state["version"] else END, ["measure", END])
    graph.add_edge("league", "brief")
    return graph


def run_graph(run: Run, author: stages.Author) -> None:
    """Resume where the line stopped, or else start its next cycle. Any stage may safely run twice."""
    path = run.workspace.state / CHECKPOINTS
    config: RunnableConfig = {"configurable": {"thread_id": run.line.name}, "recursion_limit": 10**8}
    # Tracing is off whatever the environment says, since it would upload the run.
    with contextlib.closing(connect(path)) as checkpoints:
        checkpoints.isolation_level = "IMMEDIATE"  # the saver commits its own writes
        graph = build_graph(run, author).compile(checkpointer=SqliteSaver(checkpoints))
        with tracing_context(enabled=False):
            interrupted = graph.get_state(config).next
            graph.invoke(None if interrupted else {"version": None}, config, durability="sync")
            for pause in graph.get_state(config).interrupts:
                raise Paused(pause.value)
