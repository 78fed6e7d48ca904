"""The author's own named measurements, which every later measure stage reports."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from checks.intervals import Estimate
from harness.author.tools import limits
from harness.author.tools.context import ToolContext
from harness.author.tools.effect import ToolEffect, ToolError
from harness.author.tools.experiment import requests
from harness.author.tools.experiment.script import run_script
from harness.evaluation.scoreboard import over_opponents
from harness.matches.match import Player
from harness.prompts import say

Readings = dict[str, Estimate | str]  # a figure, or why there is none


def keep_metric(context: ToolContext, name: str, code: str) -> ToolEffect:
    """Try a metric on the draft and keep it, or drop it if its code is empty."""
    artifact = context.artifact("metric", name, code.strip().encode(errors="replace"))
    if not artifact.content:
        return ToolEffect(say("metric_dropped"), artifacts=(artifact,))
    if "play" in context.guardrails.withheld:
        raise ToolError(say("switched_off", name="play"))
    draft = context.contender("draft")
    reading = read_metrics(context, draft, {name: artifact.content})[name]
    if isinstance(reading, str):
        raise ToolError(reading)
    measured = say("metric_measured", name=name, brain=context.label(draft), reading=reading)
    return ToolEffect(f"{measured} {say('metric_kept')}", measured=measured, artifacts=(artifact,))


def read_metrics(context: ToolContext, player: Player, scripts: Mapping[str, bytes]) -> Readings:
    """Record a player's games against the rivals, and run each metric's script on them."""
    if not scripts:
        return {}
    arena = context.matchup.arena
    rivals = context.matchup.rivals[: max(limits.max_recorded_ticks(arena) // (limits.METRIC_GAMES * arena.ticks), 1)]
    matches = [replace(context.match(player, rival, limits.METRIC_GAMES), record=True) for rival in rivals]
    results = context.run.play("games for the metrics", matches)
    if broken := next((result for result in results if result.fault), None):
        return dict.fromkeys(scripts, say("nothing_played", result=broken))
    tapes = [tape for result in results for tape in result.tapes]
    readings: Readings = {}
    for name, code in scripts.items():
        outcome = run_script(context, code.decode(), _refuse, tapes)
        readings[name] = outcome.failure or _reading(outcome.values, len(tapes)) or say("metric_empty")
    return readings


def _reading(values: Sequence[float], games: int) -> Estimate | None:
    """A metric's estimate, with each game as a sample.

    With so few against each rival, the rivals' differences stay in the interval.
    """
    return over_opponents([np.array(values, float)]) if len(values) == games > 0 else None


def _refuse(request: requests.LabRequest, arrays: requests.Arrays) -> object:
    raise ToolError(say("metric_asked"))
