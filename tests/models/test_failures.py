"""Every row of the manual's table of failures, in a whole run against a provider that fails in that way for ever."""

import re
from decimal import Decimal
from email.utils import formatdate
from time import time

import httpx2
import pytest

from harness.errors import HarnessError
from harness.models.model import ModelError
from harness.models.naming import open_model
from harness.settings import Settings
from harness.workspace.audit import audit
from tests.models.hosts import Claude, Ollama
from tests.models.talk import Talk, model_for, streaming
from tests.models.wire import SERVERS, AnthropicServer, ChatServer, Fail, ResponsesServer, Say, Use
from tests.scripts import PERFECT, Listener, claim, run, write_brief

WRITE = Use("write_brain", {"source": PERFECT})
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
STARTED = {"type": "message_start", "message": {"usage": {"input_tokens": 5000, "output_tokens": 1}}}
# What the provider does, the requests that it gets, and what the user must be told.
FAILURES = {
    "rate limit": (Fail(429, "Slow down"), 8, "Slow down.*Trying again in .*Gave up after 8"),
    "overload": (Fail(529, "Overloaded"), 8, "Gave up after 8"),
    "gateway error": (Fail(502), 2, "Gave up after 2 attempts. Up to .* may have been billed"),
    "time-out": (Say("So", breaks="times_out"), 2, "`timeout_seconds`.*Gave up after 2"),
    "broken stream": (Say("So", breaks="resets"), 2, "broke.*Gave up after 2"),
    "error in mid-answer": (Say("So", breaks="errors"), 2, "Overloaded.*Gave up after 2"),
    "bad key": (Fail(401), 1, "`key_variable`"),
    "no credit": (Fail(429, code="credit_balance_exhausted"), 1, "credit"),
    "unknown model": (Fail(404), 1, "model's id"),
    "bad request": (Fail(400, "Unsupported value for reasoning effort"), 1, "Change or remove `effort`"),
    "limit too high": (Fail(400, "max_tokens is too large"), 7, "lower output limit.*too large"),
    "context full": (Fail(400, "prompt is too long"), 1, "`context_tokens`"),
    "cut": (
        Say(calls=(WRITE,), thinking_tokens=70_000),
        2,
        "cut off at its limit of 64,000.*Raise `max_output_tokens`",
    ),
    "cut early": (Say("So", (WRITE,), ending="cut"), 2, "cut off by the server.*server's own limits"),
    "refusal": (Say("No.", (WRITE,), ending="refused"), 2, "refused to answer.*Reword the brief"),
    "no call": (Say("I would rather talk."), 2, "no tool call.*harness doctor"),
    "empty turn": (Say(), 2, "no tool call"),
    "unreadable call": (Say(calls=(Use("write_brain", "{'source'"),)), 2, "no tool call that could be read"),
    "ignored limit": (Say("So", output_tokens=70_000, ignores_limit=True), 1, "`output_limit_parameter`"),
}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("harness.models.retries.MAX_BACK_OFF", 0)


def told_by_a_run(workspace, executor, model, keys="", **request):
    """All that the user is shown of a ten-cycle run's failures."""
    heard = Listener()
    try:
        ending = run(workspace, executor, write_brief(workspace.root, keys), model, heard, **{"cycles": 10} | request)
    except HarnessError as error:
        ending = str(error)
    assert not audit(workspace).problems
    return " ".join([*heard.notices, ending or ""])


@pytest.mark.parametrize("api", SERVERS)
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_that_repeats_costs_two_calls_at_most_and_says_what_to_change(workspace, executor, api, failure):
    step, requests, words = FAILURES[failure]
    server = SERVERS[api](lambda body: step)
    told = told_by_a_run(workspace, executor, model_for(server, effort="high"))
    assert re.search(words, told), told
    assert len(server.requests) == requests and len(server.charges) <= 2 and workspace.book.totals().calls <= 2
    assert not any(version.brain for version in workspace.store.versions("line")[1:])


@pytest.mark.parametrize("failure", ["cut", "refusal"])
def test_the_recipe_judges_failures_count_among_the_two(workspace, executor, failure):
    server = AnthropicServer(lambda body: FAILURES[failure][0])
    told = told_by_a_run(workspace, executor, model_for(server), "guardrails: {no_recipe: true}")
    assert len(server.requests) == 2 and re.search(FAILURES[failure][2], told)


def test_a_stream_in_another_format_is_tried_once(workspace, executor):
    told = told_by_a_run(workspace, executor, model_for(ChatServer([]), streaming({"choices": [{"delta": 7}]})))
    assert "not in the API's format" in told and workspace.book.totals().calls == 1


def test_a_server_that_is_not_there_costs_nothing(workspace, executor):
    def refuse(request):
        raise httpx2.ConnectError("Connection refused")

    assert "after 3 attempts" in told_by_a_run(workspace, executor, model_for(ChatServer([]), refuse))
    assert workspace.book.totals().tokens_usd == 0


def test_a_truncated_opening_stops_the_run_at_once(workspace, executor):
    server = Ollama(lambda body: Say(calls=(WRITE,)))
    server.context = 1024
    assert "truncating prompts" in told_by_a_run(workspace, executor, model_for(server)) and len(server.requests) == 1


def test_an_error_before_any_content_costs_only_the_input_that_was_reported(workspace, executor):
    told = told_by_a_run(workspace, executor, model_for(AnthropicServer([]), streaming(STARTED, OVERLOADED)))
    bill = workspace.book.totals()
    assert "Gave up after 8" in told
    assert bill.tokens_usd == bill.uncertain_usd == 8 * 5000 * Decimal("2.2e-6")


def test_a_history_that_is_rejected_ends_its_cycle_and_a_second_stops_the_run(workspace, executor):
    def script(body):
        if len(body["messages"]) > 1:
            return Fail(400, "Invalid `signature` in `thinking` block")
        return Say(calls=(WRITE,))

    server = AnthropicServer(script)
    assert "2 conversations in a row" in told_by_a_run(workspace, executor, model_for(server))
    assert len(server.charges) == 2 and workspace.store.version("line", 2).accepted


@pytest.mark.parametrize(
    ("category", "text", "is_free"),
    [
        ("cyber", "", True),
        ("cryptanalysis", "", True),
        ("general_harms", "", True),
        (None, "", True),
        ("bio", "", False),
        ("cyber", "So", False),
    ],
)
def test_a_refusal_shows_its_category_and_reason_and_may_be_free(workspace, executor, category, text, is_free):
    details = {"type": "refusal", "category": category, "explanation": "It looks risky."}
    server = Claude(lambda body: Say(text, ending="refused", refusal=details))
    told = told_by_a_run(workspace, executor, model_for(server))
    assert f"({category}: It looks risky)" in told if category else "(It looks risky)" in told
    assert workspace.book.totals().tokens_usd == (0 if is_free else server.bill_usd)
    assert [len(body["messages"]) for body in server.bodies] == [1, 1]


def test_after_two_cuts_a_higher_limit_carries_on_in_the_same_conversation(workspace, executor):
    server = Claude(lambda body: Say(calls=(WRITE, Use("submit", claim())), thinking_tokens=25_000))
    assert "Raise `max_output_tokens`" in told_by_a_run(
        workspace, executor, model_for(server, max_output_tokens=16_000)
    )
    assert "# MORE" in str(server.bodies[1]["messages"][-1])
    assert told_by_a_run(workspace, executor, model_for(server), cycles=1) == ""
    assert len(workspace.store.steps(workspace.store.incumbent("line"))) == 3


def test_a_draft_is_judged_before_two_cuts_stop_the_run(workspace, executor):
    server = Claude([Say(calls=(WRITE,)), *[Say("So", thinking_tokens=70_000)] * 2])
    assert "2 turns were cut off" in told_by_a_run(workspace, executor, model_for(server))
    assert [version.accepted for version in workspace.store.versions("line")] == [True, True]


def test_after_two_cuts_what_is_left_of_the_budget_can_still_be_used(workspace, executor):
    long, short = Say(thinking_tokens=70_000), [Use("read_brain"), WRITE, Use("submit", claim())]
    server = Claude([long, long, *(Say(calls=(use,), thinking_tokens=3000) for use in short)])
    for _ in range(2):
        told_by_a_run(workspace, executor, model_for(server), cycles=1, budget_usd=Decimal(2))
    assert workspace.store.incumbent("line").proposed == "submitted"


def test_one_long_turn_does_not_make_the_budget_seem_nearly_spent(workspace, executor):
    server = Claude([Say(calls=(WRITE,), thinking_tokens=50_000), Say(calls=(Use("submit", claim()),))])
    told_by_a_run(workspace, executor, model_for(server), cycles=1, budget_usd=Decimal(2))
    assert "nearly spent" not in str(server.bodies)


def test_cuts_with_a_working_draft_between_them_do_not_stop_the_run(workspace, executor):
    cut = Say(thinking_tokens=70_000)
    server = Claude([cut, Say(calls=(WRITE,)), cut, Say(calls=(Use("submit", claim()),))])
    assert "stopped" not in told_by_a_run(workspace, executor, model_for(server), cycles=1)
    assert workspace.store.incumbent("line").proposed == "submitted"


@pytest.mark.parametrize(
    "failure",
    [
        Fail(429, "Request too large on tokens per min. The input or output tokens must be reduced"),
        Fail(400, "Your prompt was flagged", "invalid_prompt"),
        Fail(400, "This model's maximum prompt length is 131072 but the request contains 140000 tokens"),
        Fail(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)"),
    ],
)
def test_an_error_that_the_conversation_will_always_get_leaves_its_draft_to_be_judged(workspace, executor, failure):
    server = ChatServer(lambda body: failure if server.charges else Say(calls=(WRITE,)))
    told_by_a_run(workspace, executor, model_for(server), cycles=1)
    assert workspace.store.incumbent("line").number == 2


def test_a_providers_own_gateway_error_holds_only_the_prompt(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    server = AnthropicServer([Fail(502), Fail(504), Say("Hello.")])
    talk = Talk(open_model(server.model, Settings(), http_client=server.client()), "0.25")
    assert talk.step().text == "Hello." and 0 < talk.book.totals().uncertain_usd < Decimal("0.02")


def test_a_retry_that_the_budget_cannot_buy_is_not_announced(workspace, executor):
    server = AnthropicServer([Say("So", breaks="resets")])
    told = told_by_a_run(workspace, executor, model_for(server), budget_usd=Decimal("0.5"))
    assert "Trying again" not in told and re.search("broke.*held for calls that were lost", told)


def test_a_free_model_that_times_out_is_tried_only_twice():
    server = Ollama(lambda body: Say("So", breaks="times_out"))
    with pytest.raises(ModelError, match="after 2 attempts"):
        Talk(model_for(server)).step()


@pytest.mark.parametrize(
    ("status", "error", "words"),
    [
        (402, {"message": "Use fewer max_tokens. You can only afford 700"}, "spend limit or credit"),
        (400, {"message": "Provider returned error", "metadata": {"raw": "No such option"}}, "error: No such option"),
    ],
)
def test_openrouters_errors_show_their_real_cause(status, error, words):
    with pytest.raises(ModelError, match=words):
        Talk(model_for(ChatServer([]), lambda request: httpx2.Response(status, json={"error": error}))).step()


def test_a_display_that_fails_in_mid_call_does_not_lose_the_answer(workspace, executor):
    class FullDisk(Listener):
        def call(self, progress):
            raise OSError("No space left on device")

    server = Claude([Say(calls=(WRITE,))])
    with pytest.raises(OSError, match="No space"):
        run(workspace, executor, write_brief(workspace.root), model_for(server), FullDisk())
    assert workspace.book.answer("line", 2, 0) and workspace.book.totals().tokens_usd == server.bill_usd


def test_the_author_is_told_the_limit_that_its_server_really_takes(workspace, executor):
    server = Claude([Say(calls=(WRITE, Use("submit", claim())))])
    server.most_output = 8192
    told_by_a_run(workspace, executor, model_for(server), cycles=1)
    assert "about 8,100 tokens" in str(server.bodies[-1]["messages"]) and workspace.store.incumbent("line").number == 2


@pytest.mark.parametrize(
    ("code", "kind", "attempts"),
    [("rate_limit_exceeded", "invalid_request_error", 8), ("credit_balance_exhausted", "server_error", 1)],
)
@pytest.mark.parametrize("form", ["failed", "nested"])
def test_an_error_in_a_stream_goes_by_its_code_and_not_its_type(code, kind, attempts, form):
    error = {"code": code, "type": kind, "message": "No."}
    event = (
        {"type": "response.failed", "response": {"error": error}}
        if form == "failed"
        else {"type": "error", "error": error}
    )
    talk = Talk(model_for(ResponsesServer([]), streaming(event)))
    with pytest.raises(ModelError):
        talk.step()
    assert talk.column("kind") == ["reservation", "refusal"] * attempts


def test_the_servers_headers_say_whether_and_when_to_try_again(serve):
    steps = [
        Fail(429, retry_after="1", headers={"retry-after-ms": "45500"}),
        Fail(400, retry_after=formatdate(time() + 200, usegmt=True), headers={"x-should-retry": "true"}),
        Fail(500, "Broken for good", headers={"x-should-retry": "false"}),
    ]
    talk = Talk(model_for(serve(steps)))
    with pytest.raises(ModelError, match="Broken for good"):
        talk.step()
    assert talk.waits[0] == 45.5 and 100 < talk.waits[1] <= 200 and "as the server asks" in talk.notices[0]
