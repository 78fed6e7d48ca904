"""The servers that a model's name can start with, as in `gemini:ID`, and the settings that each API takes."""

import re
from dataclasses import dataclass
from typing import Literal

from harness.errors import BadInput
from harness.settings import SETTINGS_FILE, ModelSettings


@dataclass(frozen=True)
class Provider:
    """A server that has a short name, and the API that it speaks."""

    api: Literal["messages", "responses", "chat"]
    url: str | None = None
    key_variable: str | None = None  # which is sent to `url` alone
    price_list: str | None = None  # its name in genai-prices. Without one the user gives the price
    is_free: bool = False


PROVIDERS = {
    "anthropic": Provider("messages", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic"),
    "openai": Provider("responses", "https://api.openai.com/v1", "OPENAI_API_KEY", "openai"),
    "openrouter": Provider("chat", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"),
    "gemini": Provider("chat", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "google"),
    "deepseek": Provider("chat", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek"),
    "mistral": Provider("chat", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral"),
    "ollama": Provider("chat", "http://127.0.0.1:11434/v1", is_free=True),
    "compatible": Provider("chat"),
}
OPTIONS = {
    "messages": {"thinking", "cache_lifetime"},
    "responses": {"cache_lifetime", "service_tier"},
    "chat": {"output_limit_parameter"},
}
CACHE_LIFETIMES = {"messages": ("5m", "1h"), "responses": ("30m", "12h"), "chat": ("30m",)}  # the default first
# From these versions on, Claude takes neither a number of thinking tokens nor `disabled`.
ALWAYS_THINKS_FROM = {"sonnet": (5, 6), "opus": (5, 5), "fable": (5, 1)}
CLAUDE_VERSION = re.compile(r"claude-([a-z]+)-(\d{1,2})\b(?:-(\d{1,2})\b)?")


def listed_name(model: str) -> str:
    """A model's name as the price list has it: `gemini:ID` is `google:ID` there."""
    prefix, _, model_id = model.partition(":")
    provider = PROVIDERS.get(prefix)
    return f"{provider.price_list}:{model_id}" if provider and provider.price_list else model


def check_options(settings: ModelSettings) -> None:
    """Raise BadInput if a model's API is known to reject its settings."""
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
