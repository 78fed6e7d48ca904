"""Turns a model's name into a model. Nothing here makes a request."""

import threading
from importlib import import_module
from typing import TYPE_CHECKING

from harness.errors import BadInput, suggestion
from harness.models.endpoint import find_endpoint
from harness.models.model import Limits, Model
from harness.settings import SETTINGS_FILE, ModelSettings, Settings
from ledger.price_list import UnknownPrice, find_prices
from ledger.prices import Prices

if TYPE_CHECKING:
    from httpx2 import Client

# Imported on demand, since an SDK takes up to a second to load.
ADAPTERS = {
    "anthropic": ("harness.models.anthropic_messages", "AnthropicMessages"),
    "openai": ("harness.models.openai_responses", "OpenAIResponses"),
    "compatible": ("harness.models.chat_completions", "ChatCompletions"),
}
OPENING = threading.Lock()  # a client is made with the keys hidden, from every thread
RELAY_LIMITS = Limits(max_output_tokens=32_000, billed_by_estimate=True)


def open_model(
    name: str,
    settings: Settings,
    base_url: str | None = None,
    price: str | None = None,
    http_client: "Client | None" = None,
) -> Model:
    chosen = settings.models.get(name) or ModelSettings(model=name)
    api = _api(chosen.model, settings)
    prices = model_prices(name, settings, price)
    module, adapter = ADAPTERS[api]
    with OPENING:
        endpoint = find_endpoint(api, chosen, base_url)
        model: Model = getattr(import_module(module), adapter)(chosen, prices, endpoint, http_client)
    return model


def model_prices(name: str, settings: Settings, price: str | None = None) -> Prices:
    """Needs no key, so it also serves a dry run."""
    chosen = settings.models.get(name) or ModelSettings(model=name)
    _api(chosen.model, settings)
    if price is not None:
        return _prices(price, "--price")
    if chosen.price is not None:
        return _prices(chosen.price, f"{SETTINGS_FILE}: `models.{name}.price`")
    try:
        listed = find_prices(chosen.model)
    except UnknownPrice as error:
        raise BadInput(
            f"No price is known for `{chosen.model}`, so no budget could be kept. Check the name, or add "
            "--price INPUT,OUTPUT in dollars per million tokens (--price 0 for a local server)."
        ) from error
    if chosen.service_tier not in (None, "default", *listed.tiers):
        raise BadInput(f"No price is known for `{chosen.model}` on the {chosen.service_tier} tier. Add --price.")
    return listed


def relay_prices(settings: Settings, price: str | None = None) -> Prices:
    if price is not None:
        return _prices(price, "--price")
    return _prices(settings.relay_price_as, f"{SETTINGS_FILE}: `relay_price_as`")


def any_prices(text: str, settings: Settings, source: str) -> Prices:
    """Of a model that is listed or named in the settings, or from typed rates."""
    return model_prices(text, settings) if text in settings.models else _prices(text, source)


def _prices(text: str, source: str) -> Prices:
    try:
        return find_prices(text)
    except UnknownPrice as error:
        raise BadInput(f"{source} is {text!r}. {error}.") from error


def _api(name: str, settings: Settings) -> str:
    api, _, model_id = name.partition(":")
    if api in ADAPTERS and model_id.strip():
        return api
    known = [*(f"{prefix}:ID" for prefix in ADAPTERS), "command:CMD", "relay", "replay:FILE", *settings.models]
    nearest = suggestion(f"{api}:ID" if model_id else name, known)
    raise BadInput(
        f"`{name}` is not a model. Name one as anthropic:ID, openai:ID, compatible:ID, command:CMD, "
        f"relay or replay:FILE, or in {SETTINGS_FILE}.{' ' + nearest if nearest.endswith('?') else ''}"
    )
