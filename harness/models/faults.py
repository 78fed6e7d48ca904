"""Sorts a server's failures: whether to try again, and whether the attempt may have been billed."""

import json
import re
from dataclasses import dataclass

from harness.models.endpoint import Endpoint
from harness.models.model import ContextFull, ModelError, Unavailable

IN_STREAM = 200  # the status of an error that arrives as an event
# The server may have gone on working after it, or a gateway before it, stopped waiting.
OUTCOME_UNKNOWN = {408, 499, 502, 504, 520, 524}
OUT_OF_CREDIT = re.compile(r"spend_limit|insufficient_quota|billing_error|billing_hard_limit|credit balance")
TOO_LONG = re.compile(r"context[_ ](length|size|window|limit)|prompt is too long|prompt_too_long|request_too_large")
FINAL_IN_STREAM = re.compile(r"invalid_|authentication_error|permission_error|not_found_error|policy")
LONGEST_QUOTE = 400


@dataclass
class Fault(Exception):
    """An error in the server's own words."""

    body: object
    status: int = IN_STREAM
    retry_after: str = ""


def explained(fault: Fault, model: str, endpoint: Endpoint, generating: bool) -> ModelError:
    """`generating` says that part of an answer had arrived."""
    status, words = fault.status, json.dumps(fault.body, default=str).lower()
    where = "in its stream" if status == IN_STREAM else f"(HTTP {status})"
    said = f"{model} failed {where}: {_quote(fault.body, endpoint)}."
    billed = generating or status in OUTCOME_UNKNOWN
    if status == 402 or OUT_OF_CREDIT.search(words):
        return ModelError(f"{said} Raise the account's spend limit or credit.", maybe_billed=billed)
    if status in (401, 403):
        return ModelError(f"{said} {_key_advice(endpoint)}")
    if status == 404:
        return ModelError(f"{said} Check the model's id, and the base URL {endpoint.url}.")
    if status == 413 or (status != 429 and TOO_LONG.search(words)):
        return ContextFull(said, maybe_billed=billed)
    may_pass = not FINAL_IN_STREAM.search(words) if status == IN_STREAM else status in (408, 409, 429)
    if may_pass or status >= 499:
        wait = float(fault.retry_after) if re.fullmatch(r"\d+(\.\d+)?", fault.retry_after) else 0
        return Unavailable(said, maybe_billed=billed, retry_after=wait)
    return ModelError(said, maybe_billed=billed)


def _key_advice(endpoint: Endpoint) -> str:
    if endpoint.key_variable:
        return f"Check the key in ${endpoint.key_variable}."
    return "No key was sent to this server. Name one with `key_variable` in harness.toml."


def _quote(body: object, endpoint: Endpoint) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    # Providers quote a wrong key with its middle starred out, which still gives part of it away.
    text = re.sub(r"\S*\*{3}\S*", "[key]", " ".join(endpoint.redacted(str(body))[:LONGEST_QUOTE].split()))
    return "".join(filter(str.isprintable, text)).rstrip(".")
