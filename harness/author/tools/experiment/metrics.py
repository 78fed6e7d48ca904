"""The author's own named measurements, which every later measure stage reports."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from checks.intervals import Estimate
from harness.author.tools import limits
from harness.author.tools.context import Shelf
from harness.author.tools.effect import Effect, Misuse
from harness.author.tools.experiment import requests
from harness.author.tools.experiment.script import run_script
from harness.evaluation.scoreboard import over_opponents
from harness.matches.match import Player
from harness.prompts import say

Readings = dict[str, Estimate | str]  # a figure, or why there is none


def keep_metric(shelf: Shelf, name: str, code: str) -> Effect:
    keepsake = shelf.keepsake("metric", name, code.strip().encode(errors="replace"))
    if not keepsake.content:
        return Effect(say("metric_dropped"), keepsakes=(keepsake,))
    if "play" in shelf.rules.withheld:
        raise Misuse(say("switched_off", name="play"))
    draft = shelf.contender("draft")
    reading = read_metrics(shelf, draft, {name: keepsake.content})[name]
    if isinstance(reading, str):
        raise Misuse(reading)
    measured = say("metric_measured", name=name, brain=shelf.label(draft), reading=reading)
    return Effect(f"{measured} {say('metric_kept')}", measured=measured, keepsakes=(keepsake,))


def read_metrics(shelf: Shelf, player: Player, scripts: Mapping[str, bytes]) -> Readings:
    if not scripts:
        return {}
    arena = shelf.cast.arena
    rivals = shelf.cast.rivals[: max(limits.most_recorded_ticks(arena) // (limits.METRIC_GAMES * arena.ticks), 1)]
    matches = [replace(shelf.match(player, rival, limits.METRIC_GAMES), record=True) for rival in rivals]
    results = shelf.run.play(shelf.version, "games for the metrics", matches)
    if broken := next((result for result in results if result.fault), None):
        return dict.fromkeys(scripts, say("nothing_played", result=broken))
    tapes = [tape for result in results for tape in result.tapes]
    readings: Readings = {}
    for name, code in scripts.items():
        outcome = run_script(shelf, code.decode(), _refuse, tapes)
        readings[name] = outcome.failure or _reading(outcome.values, len(tapes)) or say("metric_empty")
    return readings


def _reading(values: Sequence[float], games: int) -> Estimate | None:
    """Each game is a sample: with so few against each rival, their differences stay in the interval."""
    return over_opponents([np.array(values, float)]) if len(values) == games > 0 else None


def _refuse(wish: requests.Wish, arrays: requests.Arrays) -> object:
    raise Misuse(say("metric_asked"))
