"""Turns a model's name into a model. Nothing here makes a request."""

import threading
from importlib import import_module
from typing import TYPE_CHECKING

from harness.errors import BadInput, suggestion
from harness.models.endpoint import find_endpoint
from harness.models.model import Limits, Model
from harness.models.providers import CACHE_LIFETIMES, PROVIDERS, check_options, listed_name
from harness.settings import SETTINGS_FILE, ModelSettings, Settings
from ledger.price_list import UnknownPrice, find_prices
from ledger.prices import FREE, Prices

if TYPE_CHECKING:
    from httpx2 import Client

# Imported on demand, since an SDK takes up to a second to load.
ADAPTERS = {
    "messages": ("harness.models.anthropic_messages", "AnthropicMessages"),
    "responses": ("harness.models.openai_responses", "OpenAIResponses"),
    "chat": ("harness.models.chat_completions", "ChatCompletions"),
}
OPENING = threading.Lock()  # a client is made with the keys hidden, from every thread
HOW_TO_NAME_A_MODEL = (
    "For a live author, add --model anthropic:ID, openai:ID or compatible:ID (or set HARNESS_MODEL). "
    "With no API key, --model command:CMD makes a coding agent the author, and --model relay any chat model."
)
RELAY_LIMITS = Limits(cache_lifetimes=CACHE_LIFETIMES["messages"], billed_by_estimate=True)


def open_model(
    name: str,
    settings: Settings,
    base_url: str | None = None,
    price: str | None = None,
    http_client: "Client | None" = None,
) -> Model:
    """Make the model that is named as `PROVIDER:ID`, or by its name in the settings."""
    chosen = settings.models.get(name) or ModelSettings(model=name)
    prefix = _prefix(chosen.model, settings)
    prices = model_prices(name, settings, price)
    module, adapter = ADAPTERS[PROVIDERS[prefix].api]
    with OPENING:
        endpoint = find_endpoint(prefix, chosen, base_url)
        model: Model = getattr(import_module(module), adapter)(chosen, prices, endpoint, http_client)
    return model


def model_prices(name: str, settings: Settings, price: str | None = None) -> Prices:
    """A model's prices, once its settings are checked. It needs no key, so it also serves a dry run."""
    chosen = settings.models.get(name) or ModelSettings(model=name)
    provider = PROVIDERS[_prefix(chosen.model, settings)]
    check_options(chosen)
    if price is not None:
        return _prices(price, "--price")
    if chosen.price is not None:
        return _prices(chosen.price, f"{SETTINGS_FILE}: `models.{name}.price`")
    if provider.is_free:
        return FREE
    try:
        listed = find_prices(listed_name(chosen.model))
    except UnknownPrice as error:
        raise BadInput(
            f"No price is known for `{chosen.model}`, so no budget could be kept. Check the name, or add "
            "--price INPUT,OUTPUT in dollars per million tokens (--price 0 for a local server)."
        ) from error
    if chosen.service_tier not in (None, "default", *listed.tiers):
        raise BadInput(f"No price is known for `{chosen.model}` on the {chosen.service_tier} tier. Add --price.")
    return listed


def relay_prices(settings: Settings, price: str | None = None) -> Prices:
    """The prices at which an outside author's estimated tokens are billed."""
    if price is not None:
        return _prices(price, "--price")
    return _prices(settings.relay_price_as, f"{SETTINGS_FILE}: `relay_price_as`")


def any_prices(text: str, settings: Settings, source: str) -> Prices:
    """The prices of a model that is listed or named in the settings, or of typed rates."""
    return model_prices(text, settings) if text in settings.models else _prices(text, source)


def _prices(text: str, source: str) -> Prices:
    try:
        return find_prices(listed_name(text))
    except UnknownPrice as error:
        raise BadInput(f"{source} is {text!r}. {error}.") from error


def _prefix(name: str, settings: Settings) -> str:
    prefix, _, model_id = name.partition(":")
    if prefix in PROVIDERS and model_id.strip():
        return prefix
    providers = [f"{each}:ID" for each in PROVIDERS]
    known = [*providers, "command:CMD", "relay", "replay:FILE", *settings.models]
    nearest = suggestion(f"{prefix}:ID" if model_id else name, known)
    raise BadInput(
        f"`{name}` is not a model. Name one as {', '.join(providers)}, command:CMD, relay or replay:FILE, "
        f"or in {SETTINGS_FILE}.{' ' + nearest if nearest.endswith('?') else ''}"
    )
