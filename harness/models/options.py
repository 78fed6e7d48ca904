"""Refuses a model's settings if its API is known to reject them."""

import re

from harness.errors import BadInput
from harness.models.providers import PROVIDERS
from harness.settings import SETTINGS_FILE, ModelSettings

OPTIONS = {
    "messages": {"thinking", "cache_lifetime"},
    "responses": {"cache_lifetime", "service_tier"},
    "chat": {"output_limit_parameter"},
}
CACHE_LIFETIMES = {"messages": ("5m", "1h"), "responses": ("30m", "12h"), "chat": ("30m",)}  # the default first
# From these versions on, Claude takes neither a number of thinking tokens nor `disabled`.
ALWAYS_THINKS_FROM = {"sonnet": (5, 6), "opus": (5, 5), "fable": (5, 1)}
CLAUDE_VERSION = re.compile(r"claude-([a-z]+)-(\d{1,2})\b(?:-(\d{1,2})\b)?")


def check_options(settings: ModelSettings) -> None:
    name = settings.model
    api = PROVIDERS[name.partition(":")[0]].api
    if foreign := sorted(settings.model_fields_set & set().union(*OPTIONS.values()) - OPTIONS[api]):
        raise BadInput(f"{SETTINGS_FILE}: `{name}` does not take `{foreign[0]}`. Remove it.")
    if settings.cache_lifetime not in (None, *CACHE_LIFETIMES[api]):
        choices = " or ".join(CACHE_LIFETIMES[api])
        raise BadInput(f"{SETTINGS_FILE}: `cache_lifetime` for `{name}` should be {choices}.")
    if api == "messages" and settings.effort in ("none", "minimal"):
        raise BadInput(f"{SETTINGS_FILE}: `effort` for `{name}` should be low, medium, high, xhigh or max.")
    if (isinstance(settings.thinking, int) or settings.thinking == "disabled") and _always_thinks(name):
        raise BadInput(
            f"{SETTINGS_FILE}: `{name}` decides for itself how much to think, and rejects `thinking` as "
            f'{settings.thinking}. Remove it. For less thinking, set `effort = "low"`.'
        )


def _always_thinks(name: str) -> bool:
    found = CLAUDE_VERSION.search(name)
    if not found or found[1] not in ALWAYS_THINKS_FROM:
        return False
    return (int(found[2]), int(found[3] or 0)) >= ALWAYS_THINKS_FROM[found[1]]
