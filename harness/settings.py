"""A workspace's optional `harness.toml`."""

import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from harness.errors import BadInput
from harness.files import read_text
from harness.validation import Frozen, validated
from ledger.book import CPU_USD_PER_HOUR

SETTINGS_FILE = "harness.toml"
MAX_BYTES = 100_000

SETTINGS_TEMPLATE = """\
# Settings for this workspace. Every key is optional; remove a "# " to use one.

# cpu_usd_per_hour = 0.04
# relay_price_as = "anthropic:claude-opus-5-6"  # or rates, such as "3,15"
# command_reply_minutes = 20  # with --model command:CMD, the longest wait for a reply before CMD is ended
# command_keys = ["OPENAI_API_KEY"]  # API keys that CMD is given. It gets none by default

# [league]
# games = 24  # for each pairing of `harness league round`
# games_in_a_run = 8  # the same, in the round after a run accepts a version
# yardstick_games = 16
# versions_per_line = 3
# most_versions = 12

## Each table names a model, as in: harness run --brief briefs/open.md --model deep

# [models.deep]
# model = "anthropic:claude-opus-5-6"
# effort = "high"
# thinking = "adaptive"
# max_output_tokens = 32000

# [models.local]
# model = "compatible:qwen3-coder"
# base_url = "http://127.0.0.1:8080/v1"
# price = "0"
# context_tokens = 32768
# images = true  # if it can see them

# [models.gateway]
# model = "compatible:some-model"
# base_url = "https://gateway.example.com/v1"
# key_variable = "GATEWAY_API_KEY"  # the name of an environment variable, never the key
# price = "3,15"  # dollars per million input and output tokens
"""


def _as_text(price: object) -> object:
    """A price as text, so that `price = 0` and `price = [3, 15]` mean what their quoted forms mean."""
    if isinstance(price, list):
        return ",".join(map(str, price))
    return str(price) if isinstance(price, int | float) else price


def _thinking_mode(mode: object) -> object:
    if mode in ("adaptive", "disabled", "between_tools") or (isinstance(mode, int) and mode >= 1024):
        return mode
    raise ValueError("It should be adaptive, disabled, between_tools, or at least 1024 tokens")


def _unreserved(models: dict[str, "ModelSettings"]) -> dict[str, "ModelSettings"]:
    if taken := [name for name in models if name in ("relay", "mcp") or ":" in name]:
        raise ValueError(f"Rename `{taken[0]}`: a name cannot be `relay` or `mcp`, or hold a colon")
    return models


PriceText = Annotated[str, BeforeValidator(_as_text)]
Tokens = Annotated[int, Field(ge=16, le=100_000_000)]


class ModelSettings(Frozen):
    """A `[models.NAME]` table: a model, and how to call it."""

    model: str
    base_url: str | None = None
    key_variable: str | None = None
    price: PriceText | None = None
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    thinking: Annotated[str | int, BeforeValidator(_thinking_mode)] | None = None
    cache_lifetime: Literal["5m", "30m", "1h", "12h"] | None = None
    service_tier: Literal["default", "flex", "priority", "ultrafast"] | None = None
    max_output_tokens: Tokens | None = None
    context_tokens: Tokens | None = None
    output_limit_parameter: Literal["max_tokens", "max_completion_tokens"] | None = None
    images: bool | None = None
    timeout_seconds: Annotated[float, Field(gt=0, le=86_400)] = 1800  # a model can think in silence for long


Games = Annotated[int, Field(ge=2, le=10_000, multiple_of=2)]  # even, so that sides alternate


class LeagueSettings(Frozen):
    """The `[league]` table: the length of matches and the size of the field."""

    games: Games = 24
    games_in_a_run: Games = 8  # fewer, since a line pays for them
    yardstick_games: Games = 16
    versions_per_line: Annotated[int, Field(ge=1, le=64)] = 3  # the title takes three rounds
    most_versions: Annotated[int, Field(ge=1, le=64)] = 12


class Settings(Frozen):
    """The contents of `harness.toml`."""

    cpu_usd_per_hour: Annotated[Decimal, Field(ge=0, le=1000)] = CPU_USD_PER_HOUR
    relay_price_as: PriceText = "anthropic:claude-opus-5-6"
    command_reply_minutes: Annotated[float, Field(gt=0, le=100_000)] = 20
    command_keys: tuple[str, ...] = ()
    league: LeagueSettings = LeagueSettings()
    models: Annotated[dict[str, ModelSettings], AfterValidator(_unreserved)] = Field(default_factory=dict)


def load_settings(workspace_root: Path) -> Settings:
    """Read a workspace's settings, which are the defaults if it has no file."""
    path = workspace_root / SETTINGS_FILE
    if not path.exists():
        return Settings()
    try:
        settings = validated(Settings, tomllib.loads(read_text(path, MAX_BYTES)), path)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path}: this is not valid TOML. {error}.") from error
    for name, model in settings.models.items():
        # Checked apart from the rest, whose messages quote the value: this one may be a key.
        if model.key_variable is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", model.key_variable):
            raise BadInput(
                f"{path}: `models.{name}.key_variable` should be the name of an environment variable, "
                "such as MY_API_KEY, and never the key itself."
            )
    return settings
