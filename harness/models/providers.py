"""The servers that a model's name can start with, as in `gemini:ID`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Provider:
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


def listed_name(model: str) -> str:
    """A model's name as the price list has it: `gemini:ID` is `google:ID` there."""
    prefix, _, model_id = model.partition(":")
    provider = PROVIDERS.get(prefix)
    return f"{provider.price_list}:{model_id}" if provider and provider.price_list else model
