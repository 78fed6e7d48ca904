"""Writes any report as JSON. Released keys stay as they are, and new ones may be added.

A view is written as its `json_fields()`, or if it has no such method, as its fields.
"""

import json
from dataclasses import is_dataclass
from typing import Any, SupportsFloat

from checks.intervals import Estimate
from ledger.totals import Totals


def to_json(report: object, indent: int | None = 2) -> str:
    """A report as JSON text. Dollars become numbers. JSON has no NaN or infinity, so those become strings."""
    return json.dumps(json.loads(json.dumps(report, default=_plain), parse_constant=str), indent=indent)


def score_fields(score: Estimate) -> dict[str, object]:
    """The keys of a score over games."""
    fields: dict[str, object] = {"score": score.mean, "ci95": score.interval, "games": score.count}
    if score.is_forfeit:
        fields["forfeit"] = True
    return fields


def _plain(value: Any) -> object:
    if isinstance(value, Estimate):
        return score_fields(value)
    if isinstance(value, Totals):
        return value.as_json()
    if hasattr(value, "json_fields"):
        return value.json_fields()
    if is_dataclass(value):
        return vars(value)
    return float(value) if isinstance(value, SupportsFloat) else value.model_dump()
