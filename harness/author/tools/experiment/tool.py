"""The `experiment` tool: the author's own Python, which can ask for games but never holds a rival's code."""

import importlib.util
import io
import sys
from dataclasses import replace

import numpy as np

from harness.arenas.brain import MOST_ARRAY_BYTES, Brain
from harness.author.tools import limits, schemas
from harness.author.tools.context import Shelf
from harness.author.tools.effect import Effect, Misuse
from harness.author.tools.experiment import requests
from harness.author.tools.experiment.metrics import keep_metric
from harness.author.tools.experiment.script import run_script
from harness.evaluation.scoreboard import shown
from harness.prompts import say
from harness.workspace.artifacts import Keepsake

RESERVED_MODULES = ("lab", "draft", "experiment")


def experiment(shelf: Shelf, call: schemas.Experiment) -> Effect:
    if call.metric and call.module:
        raise Misuse(say("module_or_metric"))
    if call.metric:
        return keep_metric(shelf, call.metric, call.code)
    desk = _Desk(shelf)
    if call.module:
        if call.module in (*RESERVED_MODULES, *sys.modules) or importlib.util.find_spec(call.module):
            raise Misuse(say("name_taken", name=call.module))
        desk.keepsakes.append(shelf.keepsake("module", call.module, call.code.strip().encode(errors="replace")))
    outcome = run_script(shelf, call.code, desk.serve)
    if outcome.failure:
        return Effect(say("experiment_failed", outcome=outcome), failed=True)
    text = say("experiment_done", outcome=outcome, keepsakes=desk.keepsakes)
    measured = say(
        "experiment_measured", label=shelf.label(shelf.own("draft")), games=desk.games, output=outcome.output
    )
    return Effect(text, draft=desk.draft, measured=measured, keepsakes=tuple(desk.keepsakes))


class _Desk:
    """Answers a script's requests. What it saves is kept only if it ends well."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self.draft: Brain | None = None
        self.keepsakes: list[Keepsake] = []
        self.games = 0

    def serve(self, wish: requests.Wish, arrays: requests.Arrays) -> object:
        match wish:
            case requests.PlayWish():
                self._require("play")
                return self._play(wish, arrays)
            case requests.SourceWish(name=name):
                self._require("read_brain")
                return self._shelf.readable(name).brain.source
            case requests.SaveStates(name=name) if "states" in arrays:
                others = [each for each in self.keepsakes if (each.kind, each.name) != ("states", name)]
                self._shelf.require_room("states", name, others)
                self.keepsakes = [*others, self._shelf.saved_states(name, arrays["states"])]
            case requests.SaveArrays():
                self.draft = Brain(self._shelf.draft.source, _packed(arrays))
        return None

    def _require(self, tool: str) -> None:
        if tool in self._shelf.rules.withheld:
            raise Misuse(say("switched_off", name=tool))

    def _play(self, wish: requests.PlayWish, arrays: requests.Arrays) -> list[dict[str, object]]:
        shelf, arena = self._shelf, self._shelf.cast.arena
        player, opponent = (
            shelf.unnamed(words, self.draft or shelf.draft) if "\n" in words else find(words)
            for words, find in ((wish.brain, shelf.contender), (wish.opponent, lambda name: shelf.opponents([name])[0]))
        )
        if self.draft and player.name.split()[0] == "draft":  # with the arrays that the script has just saved
            player = replace(player, brain=Brain(player.brain.source, self.draft.arrays))
        ticks = shelf.length(wish.ticks)
        if wish.record and wish.games * (ticks or arena.ticks) > max(limits.most_recorded_ticks(arena), arena.ticks):
            raise Misuse(say("too_much_to_record", limit=limits.most_recorded_ticks(arena)))
        starts = (
            shelf.states(arrays["start"])
            if "start" in arrays
            else shelf.starts(wish.start, self.keepsakes)
            if wish.start
            else None
        )
        match = shelf.match(
            shelf.retuned(player, wish.params),
            opponent,
            wish.games,
            f"practice {wish.seed}" if wish.seed else "practice",
        )
        [result] = shelf.play("an experiment's games", [replace(match, ticks=ticks, starts=starts, record=wish.record)])
        if any(result.forfeits):
            raise Misuse(say("nothing_played", result=result))
        self.games += wish.games
        names = shown(result.measures, arena, shelf.rules)
        return [
            {
                **(result.tapes[game] if wish.record else {}),
                "score": float(score),
                "diagnostics": {name: float(result.measures[name][game]) for name in names},
            }
            for game, score in enumerate(result.scores)
        ]


def _packed(arrays: requests.Arrays) -> bytes:
    if taken := {"file", "allow_pickle"}.intersection(arrays):  # arguments of `savez`
        raise Misuse(say("name_taken", name=taken.pop()))
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    if file.tell() > MOST_ARRAY_BYTES:
        raise Misuse(say("arrays_too_large", limit=MOST_ARRAY_BYTES))
    return file.getvalue() if arrays else b""
