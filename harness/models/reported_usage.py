"""Each provider's usage as disjoint buckets."""

from harness.models.providers import PROVIDERS
from harness.models.well_formed import Json
from ledger.usage import Service, Usage


def usage_of(model: str, raw: Json | None, cache_lifetime: str | None) -> Usage | None:
    """Reads stored usage again, as the model's adapter did. None for a model that has no adapter here."""
    provider = PROVIDERS.get(model.partition(":")[0])
    if provider is None:
        return None
    if provider.api == "messages":
        return anthropic_usage(raw or {}, cache_lifetime or "5m")
    return openai_usage(raw or {}, cache_lifetime or "30m")


def anthropic_usage(raw: Json, cache_lifetime: str) -> Usage:
    """Read the Messages API's usage.

    Its input counts are already disjoint. Compaction is billed, but left out of the top level.
    """
    compactions = [step for step in raw.get("iterations") or () if step.get("type") == "compaction"]
    return sum((_anthropic_step(step, cache_lifetime) for step in (raw, *compactions)), Usage())


def _anthropic_step(raw: Json, cache_lifetime: str) -> Usage:
    split = {life: _count(raw, "cache_creation", f"ephemeral_{life}_input_tokens") for life in ("5m", "1h")}
    return Usage(
        input=_count(raw, "input_tokens"),
        cache_read=_count(raw, "cache_read_input_tokens"),
        output=_count(raw, "output_tokens"),
        reasoning=_count(raw, "output_tokens_details", "thinking_tokens"),
        **_writes(_count(raw, "cache_creation_input_tokens"), split, cache_lifetime),
    )


def anthropic_service(raw: Json) -> Service:
    """The tier and region that the Messages API says served a call."""
    tier = "fast" if raw.get("speed") == "fast" else raw.get("service_tier") or Service.tier
    return Service(tier, us_only=raw.get("inference_geo") == "us")


def openai_usage(raw: Json, cache_lifetime: str) -> Usage:
    """Read the usage of Responses or Chat Completions, whose input count includes cache reads and writes."""
    prompt, output = ("prompt", "completion") if "prompt_tokens" in raw else ("input", "output")
    details = raw.get(f"{prompt}_tokens_details") or {}
    split = {life: _count(details, "cache_write_tokens_details", f"ttl_{life}_tokens") for life in ("30m", "12h")}
    writes = _writes(_count(details, "cache_write_tokens"), split, cache_lifetime)
    read = _count(details, "cached_tokens") or _count(raw, "timings", "cache_n")  # as older entries have llama.cpp's
    return Usage(
        input=max(0, _count(raw, f"{prompt}_tokens") - read - sum(writes.values())),
        cache_read=read,
        # Some compatible servers count reasoning only in the total.
        output=max(_count(raw, f"{output}_tokens"), _count(raw, "total_tokens") - _count(raw, f"{prompt}_tokens")),
        reasoning=_count(raw, f"{output}_tokens_details", "reasoning_tokens"),
        **writes,
    )


def _writes(total: int, split: dict[str, int], asked_lifetime: str) -> dict[str, int]:
    """Cache writes by lifetime. Those that the split does not account for have the lifetime that was asked for."""
    split = split | {asked_lifetime: split.get(asked_lifetime, 0) + max(0, total - sum(split.values()))}
    return {f"cache_write_{life}": tokens for life, tokens in split.items()}


def _count(raw: Json, *path: str) -> int:
    """The count at a path of keys, or 0 if any step is missing or null."""
    for key in path[:-1]:
        raw = raw.get(key) or {}
    return int(raw.get(path[-1]) or 0)
