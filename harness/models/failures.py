"""Sorts a server's failures: whether to try again, and whether the attempt may have been billed."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz

from harness.models.endpoint import Endpoint
from harness.models.model import ContextFull, ConversationRefused, LimitTooHigh, ModelError, Unavailable
from harness.settings import SETTINGS_FILE, ModelSettings

IN_STREAM = 200  # the status of an error that arrives as an event
# The server may have gone on working after it, or a gateway before it, stopped waiting.
OUTCOME_UNKNOWN = {408, 499, 502, 504, 520, 524}
MAX_QUOTE = 400
MIN_USEFUL_TOKENS = 8000

# These match an error's code.
MAY_PASS = re.compile(r"rate_limit|overloaded|server_error|api_error|timeout|unavailable|slow_down")
WILL_REPEAT = re.compile(r"invalid|authentication|permission|not_found|policy|mismatch|image")
# These match its code or its words.
OUT_OF_CREDIT = re.compile(r"spend_limit|insufficient_quota|billing_(error|hard_limit|not_active)|credit[_ ]balance")
TOO_LONG = re.compile(
    r"context[_ ](length|size|window|limit)|prompt[_ ](is )?too[_ ]long|maximum prompt length"
    r"|input token count|request_too_large"
)
OUTPUT_LIMIT = re.compile(r"max_?(completion_?|output_?|new_?)?tokens|output tokens|(in|for) the (completion|output)")
TOO_HIGH = re.compile(r"too (large|high|big)|maximum|at most|exceed|range|less than|<=|greater than|fewer")
STATED_LIMIT = re.compile(r"(?:\d > |at most |\[1, |equal to |<= |maximum (?:value |is |of )+|only afford )`?(\d+)")
STATED_CONTEXT = re.compile(r"context (?:length|size|window) (?:is |of |only )*\(?(\d+)|\d \+ \d+ > (\d+)")
FLAGGED = re.compile(r"invalid_prompt|content[_ ]filter|_policy|usage polic")
BAD_HISTORY = re.compile(r"signature|reasoning_content|reasoning_details|encrypted.content|after role")
# The words by which a server names each of the user's settings.
SETTINGS = {"effort": "effort", "thinking": "thinking", "service_tier": "service_tier", "images": "image"}


@dataclass
class ApiFailure(Exception):
    """An error in the server's own words."""

    body: object
    status: int = IN_STREAM
    headers: Mapping[str, str] = field(default_factory=dict)


def explained(failure: ApiFailure, settings: ModelSettings, endpoint: Endpoint, generating: bool) -> ModelError:
    """The error to raise for a failure. `generating` says that part of an answer had arrived."""
    where = "in its stream" if failure.status == IN_STREAM else f"(HTTP {failure.status})"
    said = f"{settings.model} failed {where}: {_quote(failure.body, endpoint)}."
    error = _classified(failure, said, settings, endpoint)
    error.maybe_billed = generating or failure.status in OUTCOME_UNKNOWN
    # From the provider itself, such a status says that no answer was begun. Another gateway cannot know that.
    error.only_read = error.maybe_billed and not generating and endpoint.is_official
    return error


def _classified(failure: ApiFailure, said: str, settings: ModelSettings, endpoint: Endpoint) -> ModelError:
    """The kind of error that a failure is.

    Its code counts first, since its type, its status and its words can each mislead.
    """
    code, words = _code(failure.body), json.dumps(failure.body, default=str).lower()
    status = int(code) if failure.status == IN_STREAM and re.fullmatch(r"[45]\d\d", code) else failure.status
    is_rate_limit = "rate_limit" in code
    # No wait helps a request that is over the rate limit by itself.
    is_too_large = status == 413 or "request too large" in words
    if OUT_OF_CREDIT.search(code if is_rate_limit else words) or (status == 402 and not _affords_a_turn(words)):
        return ModelError(f"{said} Raise the account's spend limit or credit.")
    if status in (401, 403) or (status == 400 and "api key" in words):
        return ModelError(f"{said} {_key_advice(endpoint)}")
    if status == 404 and "price" in words:
        return ModelError(f"{said} The model now costs more than its listed price. Give the new one with --price.")
    if status == 404:
        return ModelError(f"{said} Check the model's id, and the base URL {endpoint.url}.")
    is_about_context = bool(TOO_LONG.search(words)) and status != 429 and not is_rate_limit
    may_pass = _may_pass(status, code, failure.headers) and not (is_about_context or is_too_large)
    if may_pass:
        return Unavailable(said, retry_after=_asked_wait(failure.headers))
    if OUTPUT_LIMIT.search(words) and (is_about_context or TOO_HIGH.search(words)) and "budget_tokens" not in words:
        stated = (STATED_CONTEXT if is_about_context else STATED_LIMIT).search(words)
        tokens = int(stated[stated.lastindex or 1]) if stated else None
        return LimitTooHigh(said, for_context=is_about_context, stated_tokens=tokens)
    if is_about_context or is_too_large:
        return ContextFull(said)
    if BAD_HISTORY.search(words) or FLAGGED.search(words):
        return ConversationRefused(said)
    return ModelError(f"{said} {_settings_advice(words, settings)}".strip())


def _affords_a_turn(words: str) -> bool:
    """Whether an account's credit would still buy a useful turn, by OpenRouter's own count."""
    stated = re.search(r"only afford (\d+)", words)
    return bool(stated and int(stated[1]) >= MIN_USEFUL_TOKENS)


def _may_pass(status: int, code: str, headers: Mapping[str, str]) -> bool:
    if headers.get("x-should-retry") in ("true", "false"):
        return headers["x-should-retry"] == "true"
    if status == IN_STREAM:
        return bool(MAY_PASS.search(code)) or not WILL_REPEAT.search(code)
    return status in (408, 409, 429) or status >= 499 or "rate_limit" in code


def _code(body: object) -> str:
    """The most specific name that the server gave its error."""
    code: object = ""
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):  # as Gemini wraps its errors
            body = body[0]
            continue
        details = body.get("details")
        own = details.get("error_code") if isinstance(details, dict) else None
        code = own or body.get("code") or body.get("type") or code
        body = body.get("error")
    return str(code).lower()


def _asked_wait(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks to wait. `Retry-After` holds either those or a date."""
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * seconds
    date = parsedate_tz(headers.get("retry-after"))
    return max(mktime_tz(date) - time.time(), 0) if date else 0


def _key_advice(endpoint: Endpoint) -> str:
    if endpoint.key_variable:
        return f"Check the key in ${endpoint.key_variable}."
    return f"No key was sent to this server. Name one with `key_variable` in {SETTINGS_FILE}."


def _settings_advice(words: str, settings: ModelSettings) -> str:
    if "max_completion_tokens" in words and not settings.output_limit_parameter:
        return f'Set `output_limit_parameter = "max_completion_tokens"` for this model in {SETTINGS_FILE}.'
    blamed = [f"`{name}`" for name, word in SETTINGS.items() if word in words and getattr(settings, name)]
    return f"Change or remove {' or '.join(blamed)} for this model in {SETTINGS_FILE}." if blamed else ""


def _quote(body: object, endpoint: Endpoint) -> str:
    if isinstance(body, list) and body:
        body = body[0]
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        # OpenRouter keeps the words of the host that failed apart from its own.
        metadata = body.get("metadata")
        body = f"{inner}: {metadata['raw']}" if isinstance(metadata, dict) and metadata.get("raw") else inner
    # Providers quote a wrong key with its middle starred out, which still gives part of it away.
    text = re.sub(r"\S*\*{3}\S*", "[key]", " ".join(endpoint.redacted(str(body))[:MAX_QUOTE].split()))
    return "".join(filter(str.isprintable, text)).rstrip(".")
