"""What the three streaming APIs have in common."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import httpx2

from harness.models.conversation import Conversation, ToolResult, Turn
from harness.models.endpoint import Endpoint, ambient_settings_hidden
from harness.models.failures import IN_STREAM, ApiFailure, explained
from harness.models.model import Limits, ModelError, Reply, Streamed, Unavailable, Unreachable
from harness.models.providers import CACHE_LIFETIMES, listed_name
from harness.models.token_estimates import estimated_reply
from harness.models.well_formed import Json, require_one_result_per_call
from harness.settings import SETTINGS_FILE, ModelSettings
from ledger.price_list import context_window
from ledger.prices import FREE, Prices
from ledger.usage import Service, Usage

CONNECT_SECONDS = 10
# Well above what a contact sheet of 1,200 by 860 pixels is counted as. GPT-4o mini counts 33 times as many as others.
IMAGE_TOKENS, DEAR_IMAGE_TOKENS = 5000, 40_000
MIN_SECRET = 16  # a local server's key can be a word, such as `none`, that also occurs in code
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)  # from reading JSON of the wrong shape


class StreamEndedEarly(Exception):
    """The error for a stream that closes cleanly before its last event, for which the SDKs raise nothing."""


class ApiModel(ABC):
    """A model behind a streaming API. Each subclass sends and reads one API's format."""

    sdk: ClassVar[Any]  # the client class
    sdk_error: ClassVar[type[Exception]]
    sees_images: ClassVar[bool] = True  # unless the settings say otherwise

    def __init__(
        self, settings: ModelSettings, prices: Prices, endpoint: Endpoint, http_client: httpx2.Client | None
    ) -> None:
        self.name, self.prices = settings.model, prices
        self._id, self._settings, self._endpoint = self.name.partition(":")[2], settings, endpoint
        self.limits = Limits(
            max_output_tokens=settings.max_output_tokens or Limits.max_output_tokens,
            context_tokens=settings.context_tokens or context_window(listed_name(self.name)),
            cache_lifetimes=(settings.cache_lifetime,) if settings.cache_lifetime else self._lifetimes_on_offer(),
            # An account can make US-only inference its default, unseen from here.
            dearest_service=Service(settings.service_tier or Service.tier, us_only=True),
            image_tokens=self._image_tokens(),
            may_truncate=not endpoint.provider.price_list or (prices == FREE and not endpoint.is_official),
        )
        with ambient_settings_hidden():
            self._client = self.sdk(
                api_key=endpoint.key,
                base_url=endpoint.url,
                http_client=http_client,
                timeout=httpx2.Timeout(settings.timeout_seconds, connect=CONNECT_SECONDS),
                max_retries=0,  # the SDK's own retries would not be on the ledger
            )

    @abstractmethod
    def _send(self, conversation: Conversation, max_output_tokens: int) -> Any:
        """Send the request, and return the SDK's stream."""

    @abstractmethod
    def _observe(self, event: Json, streamed: Streamed) -> None:
        """Adds an event to the count of what has arrived."""

    @abstractmethod
    def _read(self, events: Iterator[Json], conversation: Conversation) -> Reply:
        """Reads the events to the end of the answer."""

    def answer(self, conversation: Conversation, max_output_tokens: int) -> Reply:
        return self.stream(conversation, max_output_tokens, lambda streamed: None)

    def stream(self, conversation: Conversation, max_output_tokens: int, watch: Callable[[Streamed], None]) -> Reply:
        require_one_result_per_call(conversation)
        streamed = Streamed()
        # Nothing is chained to these errors: the SDK's can quote the key.
        try:
            with self._send(conversation, max_output_tokens) as stream:
                reply = self._read_or_give_up(self._events(stream, streamed, watch), conversation)
        except (self.sdk_error, ApiFailure) as error:
            raise self._explained(error, streamed) from None
        reply = self._without_key(reply)
        if reply.usage.output == max_output_tokens and reply.turn.ending == "complete":
            # llama.cpp's Responses API reports an answer that hit the limit as completed.
            return replace(reply, turn=reply.turn.model_copy(update={"ending": "cut"}))
        return reply

    def _events(self, stream: Any, streamed: Streamed, watch: Callable[[Streamed], None]) -> Iterator[Json]:
        is_a_stream = "event-stream" in stream.response.headers.get("content-type", "")
        for typed in stream:
            is_a_stream = True
            event = typed.to_dict(warnings=False)  # unlike model_dump, this adds nothing to what was sent
            self._observe(event, streamed)
            watch(streamed)
            yield event
        if not is_a_stream:
            raise self._wrong_format("it was not a stream of events")

    def _image_tokens(self) -> int:
        if not (self.sees_images if self._settings.images is None else self._settings.images):
            return 0
        return DEAR_IMAGE_TOKENS if "4o-mini" in self._id else IMAGE_TOKENS

    def _shows(self, result: ToolResult) -> bool:
        return bool(result.image and self.limits.image_tokens)

    def _cache_lifetimes(self) -> tuple[str, ...]:
        return CACHE_LIFETIMES[self._endpoint.provider.api]

    def _lifetimes_on_offer(self) -> tuple[str, ...]:
        """The cache lifetimes to choose from.

        A model that charges nothing extra for a cache write predates the choice, and may reject it.
        """
        rates, lifetimes = self.prices.rates(), self._cache_lifetimes()
        return lifetimes if rates.cache_write_5m > rates.input else lifetimes[:1]

    def _without_key(self, reply: Reply) -> Reply:
        """The reply with the key redacted.

        A gateway can echo the key in an answer, which would put it in the transcript and any recording.
        """
        if len(self._endpoint.key) < MIN_SECRET:
            return reply
        turn = Turn.model_validate_json(self._endpoint.redacted(reply.turn.model_dump_json()))
        return replace(reply, turn=turn, raw_usage=json.loads(self._endpoint.redacted(json.dumps(reply.raw_usage))))

    def _read_or_give_up(self, events: Iterator[Json], conversation: Conversation) -> Reply:
        try:
            return self._read(events, conversation)
        except StreamEndedEarly:
            raise Unavailable(f"{self.name}'s stream ended early.", maybe_billed=True) from None
        except MALFORMED as error:
            raise self._wrong_format(type(error).__name__) from None

    def _wrong_format(self, detail: str) -> ModelError:
        """An error that is not retried, since the server would answer in the same way, and bill it again."""
        return ModelError(
            f"{self.name}'s answer was not in the API's format ({detail}). "
            f"Check the base URL {self._endpoint.url}, and that its server speaks this API.",
            maybe_billed=True,
        )

    def _explained(self, error: Any, streamed: Streamed) -> ModelError:
        cause, url = error.__cause__, self._endpoint.url
        if isinstance(cause, NEVER_SENT):
            return Unreachable(f"Could not connect to {url} for {self.name} ({cause}).")
        if isinstance(cause, httpx2.TimeoutException):
            limit = f"{self._settings.timeout_seconds:g} s, which is `timeout_seconds` in {SETTINGS_FILE}"
            return Unavailable(f"The connection to {url} for {self.name} timed out after {limit}.", maybe_billed=True)
        if isinstance(cause, httpx2.RequestError):
            return Unavailable(f"The connection to {url} for {self.name} broke.", maybe_billed=True)
        if not isinstance(error, ApiFailure):
            response = getattr(error, "response", None) or httpx2.Response(IN_STREAM)
            error = ApiFailure(error.body or error.message, response.status_code, response.headers)
        failure = explained(error, self._settings, self._endpoint, generating=bool(streamed.part))
        if streamed.prompt and not streamed.part:  # it had read the prompt, and then said that it would not answer
            failure.maybe_billed, failure.only_read, failure.prompt = True, True, streamed.prompt
        return failure


def billed(conversation: Conversation, turn: Turn, usage: Usage, raw_usage: Json, service: Service) -> Reply:
    """A reply with its usage. Missing usage is unknown, not zero: it is estimated, with no discount for a cache."""
    if usage.prompt:
        return Reply(turn, usage, raw_usage, service=service)
    reply = estimated_reply(conversation, turn)
    guess = Usage(input=reply.usage.prompt, output=usage.output or reply.usage.output)
    return replace(reply, usage=guess, raw_usage=raw_usage, service=service)


def cache_key(conversation: Conversation) -> str:
    """A key that is the same for all of a line's calls, so that they reach the same cache."""
    return hashlib.sha256(conversation.line.encode()).hexdigest()[:32]


def given(**parameters: object) -> Json:
    """The parameters that are set. Servers reject nulls and empty lists that they would not miss."""
    return {name: value for name, value in parameters.items() if value}
