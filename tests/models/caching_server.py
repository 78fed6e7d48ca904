"""Anthropic's documented rules for the prompt cache and for thinking signatures, on a clock that tests move."""

import hashlib
import itertools
import json
from datetime import timedelta

from tests.models.wire import AnthropicServer, require, tokens_in

LIFETIMES = {"5m": timedelta(minutes=5), "1h": timedelta(hours=1)}
LOOKBACK = 20  # blocks before a marker in which an earlier write is found
SHORTEST_CACHED = 1024  # tokens
TOOL_NOTES = 300  # tokens that the API adds to explain tool use


def blocks_of(body):
    said = [{"role": each["role"], **block} for each in body["messages"] for block in each["content"]]
    return [*body.get("tools", ()), *body.get("system", ()), *said]


def prefixes(blocks):
    """The hash and the tokens of the prompt up to each block. Markers are no part of it."""
    texts = [json.dumps({key: value for key, value in each.items() if key != "cache_control"}) for each in blocks]
    hashes = itertools.accumulate(
        ["", *texts], lambda so_far, text: hashlib.sha256((so_far + text).encode()).hexdigest()
    )
    return [*hashes][1:], [*itertools.accumulate(map(tokens_in, texts), initial=TOOL_NOTES)][1:]


class CachingServer(AnthropicServer):
    def __init__(self, script):
        super().__init__(script)
        self._held = {}  # a prefix's last use and lifetime
        self._signed = {}  # the prompt that each signature was given for

    @property
    def hit_rate(self):
        prompt = sum(sum(charge.values()) - charge["output"] for charge in self.charges)
        return sum(charge["read"] for charge in self.charges) / prompt

    def check(self, body):
        super().check(body)
        blocks = blocks_of(body)
        lifetimes = [LIFETIMES[block["cache_control"]["ttl"]] for block in blocks if "cache_control" in block]
        require(lifetimes == sorted(lifetimes, reverse=True), "a longer lifetime follows a shorter one")
        for before, block in zip(prefixes(blocks)[0], blocks[1:], strict=False):
            if block.get("type") == "thinking":
                require(
                    self._signed[block["signature"].partition("H")[0]] == before,
                    "the prompt before a thought has changed",
                )

    def _prompt_charge(self, body):
        blocks = blocks_of(body)
        hashes, tokens = prefixes(blocks)
        self._signed[f"seal{len(self.charges) + 1}"] = hashes[-1]
        marked = {at: each["cache_control"]["ttl"] for at, each in enumerate(blocks) if "cache_control" in each}
        marked = {at: ttl for at, ttl in marked.items() if tokens[at] >= SHORTEST_CACHED}
        searched = (at for marker in marked for at in range(max(marker - LOOKBACK + 1, 0), marker + 1))
        hit = max((at for at in searched if self._is_held(hashes[at])), default=-1)
        charge = {"read": tokens[hit] if hit >= 0 else 0, "write": 0, "long_write": 0}
        if hit >= 0:
            self._held[hashes[hit]] = self.now, self._held[hashes[hit]][1]  # a read renews it, but not for longer
        for at, ttl in marked.items():
            if at > hit:
                charge["write" if ttl == "5m" else "long_write"] += tokens[at] - sum(charge.values())
                self._held[hashes[at]] = self.now, LIFETIMES[ttl]
        return charge | {"input": tokens[-1] - sum(charge.values())}

    def _is_held(self, prefix):
        return prefix in self._held and self.now - self._held[prefix][0] < self._held[prefix][1]

    def usage(self, charge):
        split = {"ephemeral_5m_input_tokens": charge["write"], "ephemeral_1h_input_tokens": charge["long_write"]}
        return super().usage(charge) | {"cache_creation_input_tokens": sum(split.values()), "cache_creation": split}
