"""Finds where briefs differ, key by key."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.workspace.brief import Brief


def settings_of(brief: Brief) -> dict[str, Any]:
    """A brief's settings, under dotted keys such as `guardrails.max_step`."""
    flat: dict[str, Any] = {}
    for key, value in brief.model_dump().items():
        flat |= {f"{key}.{name}": each for name, each in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def differences(settings: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """The keys on which the mappings disagree, with each mapping's value."""
    columns = {key: [each.get(key) for each in settings] for keys in settings for key in keys}
    return {key: values for key, values in columns.items() if any(value != values[0] for value in values)}


def written(value: object) -> str:
    """A setting's value, as it is shown to a person."""
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    if isinstance(value, float):
        return f"{value:g}"
    return "unset" if value is None else str(value)
