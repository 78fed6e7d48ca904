"""The `experiment` tool: the author's own Python, which can ask for games but never holds a rival's code."""

import importlib.util
import sys
from dataclasses import replace

from harness.arenas.brain import MAX_ARRAY_BYTES, Brain
from harness.author.tools import limits, schemas
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.author.tools.experiment import requests
from harness.author.tools.experiment.metrics import keep_metric
from harness.author.tools.experiment.script import run_script
from harness.author.tools.learn.networks import networks_of
from harness.author.tools.practice_store import game_store
from harness.evaluation.scoreboard import shown
from harness.matches.match import Player
from harness.prompts import say
from harness.workspace.artifacts import Artifact
from sim.arena import Floats
from sim.npz import packed

RESERVED_MODULES = ("lab", "draft", "experiment")


def experiment(context: ToolContext, call: schemas.ExperimentArguments) -> ToolEffect:
    """Run the author's script, and keep it as a module or a metric if the call asks for that."""
    if call.metric and call.module:
        raise ToolError(say("module_or_metric"))
    if call.metric:
        return keep_metric(context, call.metric, call.code)
    handler = _RequestHandler(context)
    if call.module:
        if call.module in (*RESERVED_MODULES, *sys.modules) or importlib.util.find_spec(call.module):
            raise ToolError(say("name_taken", name=call.module))
        handler.artifacts.append(context.artifact("module", call.module, call.code.strip().encode(errors="replace")))
    outcome = run_script(context, call.code, handler.serve)
    if outcome.failure:
        return ToolEffect(say("experiment_failed", outcome=outcome), failed=True)
    text = say("experiment_done", outcome=outcome, artifacts=handler.artifacts)
    measured = say(
        "experiment_measured", label=context.label(context.own("draft")), games=handler.games, output=outcome.output
    )
    return ToolEffect(text, draft=handler.draft, measured=measured, artifacts=tuple(handler.artifacts))


class _RequestHandler:
    """The handler of one script's requests. What the script saves is kept only if it ends well."""

    def __init__(self, context: ToolContext) -> None:
        self._context, self._games = context, game_store(context.run, context.version)
        self.draft: Brain | None = None
        self.artifacts: list[Artifact] = []
        self.games = 0

    def serve(self, request: requests.LabRequest, arrays: requests.Arrays) -> object:
        match request:
            case requests.PlayRequest():
                self._require("play")
                return self._play(request, arrays)
            case requests.SourceRequest(name=name):
                self._require("read_brain")
                return self._context.readable(name).brain.source
            case requests.GamesRequest():
                self._require("play")
                names = {"brain", "opponent", "cycle", "score", "logged", "is_standard"}
                return {number: each.model_dump(include=names) for number, each in self._games.facts().items()}
            case requests.StoredGameRequest(number=number):
                self._require("play")
                return self._games.record(number)
            case requests.SaveStates(name=name) if "states" in arrays:
                others = [each for each in self.artifacts if (each.kind, each.name) != ("states", name)]
                self._context.require_room("states", name, others)
                self.artifacts = [*others, self._context.saved_states(name, arrays["states"])]
            case requests.SaveArrays():
                draft = self._context.draft  # which keeps what it has learned
                self.draft = Brain(draft.source, _packed(networks_of(draft) | arrays))
        return None

    def _require(self, tool: str) -> None:
        if tool in self._context.guardrails.withheld:
            raise ToolError(say("switched_off", name=tool))

    def _play(self, request: requests.PlayRequest, arrays: requests.Arrays) -> list[dict[str, object]]:
        context, arena = self._context, self._context.matchup.arena
        player = self._from_source(request.brain) or context.contender(request.brain)
        opponent = self._from_source(request.opponent) or context.opponents([request.opponent])[0]
        if self.draft and player.name.split()[0] == "draft":  # with the arrays that the script has just saved
            player = replace(player, brain=Brain(player.brain.source, self.draft.arrays))
        ticks = context.length(request.ticks)
        if request.record and request.games * (ticks or arena.ticks) > max(
            limits.max_recorded_ticks(arena), arena.ticks
        ):
            raise ToolError(say("too_much_to_record", limit=limits.max_recorded_ticks(arena)))
        starts = self._starts(request, arrays)
        purpose = f"practice {request.seed}" if request.seed else "practice"
        match = context.match(context.retuned(player, request.params), opponent, request.games, purpose)
        match = replace(match, ticks=ticks, starts=starts, record=request.record)
        [result] = context.play("an experiment's games", [match])
        if any(result.forfeits):
            raise ToolError(say("nothing_played", result=result))
        self.games += request.games
        names = shown(result.measures, arena, context.guardrails)
        return [
            {
                **(result.tapes[game] if request.record else {}),
                "score": float(score),
                "diagnostics": {name: float(result.measures[name][game]) for name in names},
            }
            for game, score in enumerate(result.scores)
        ]

    def _from_source(self, text: str) -> Player | None:
        """The player whose source the text is, or None if it is only a name."""
        return self._context.unnamed(text, self.draft or self._context.draft) if "\n" in text else None

    def _starts(self, request: requests.PlayRequest, arrays: requests.Arrays) -> Floats | None:
        if "start" in arrays:
            return self._context.states(arrays["start"])
        return self._context.starts(request.start, self.artifacts) if request.start else None


def _packed(arrays: requests.Arrays) -> bytes:
    if len(content := packed(arrays)) > MAX_ARRAY_BYTES:
        raise ToolError(say("arrays_too_large", limit=MAX_ARRAY_BYTES))
    return content if arrays else b""
