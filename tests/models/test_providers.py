"""Each provider's own traps."""

import json
from decimal import Decimal

import pytest

from harness.errors import BadInput
from harness.models.model import ContextFull, ModelError
from harness.models.reported_usage import anthropic_service, anthropic_usage, openai_usage
from ledger.usage import Service, Usage
from tests.models.talk import OPENING, Talk, model_for, streaming
from tests.models.wire import AnthropicServer, ChatServer, ResponsesServer, Say, Use

THINKING = Say("Writing.", (Use("write", {"code": "x"}),), thought="A deep thought.")


def second_request(server, **options):
    talk = Talk(model_for(server, **options))
    talk.step(), talk.step()
    return server.bodies[1]


def test_anthropic_gets_its_thinking_back_unchanged_and_its_options():
    body = second_request(AnthropicServer([THINKING] * 2), thinking="adaptive", effort="high", cache_lifetime="1h")
    thought = {"type": "thinking", "thinking": "A deep thought.", "signature": "seal1"}
    assert body["messages"][1]["content"][0] == thought
    assert (body["thinking"], body["output_config"]) == ({"type": "adaptive"}, {"effort": "high"})
    assert body["system"][0]["cache_control"] == {"type": "ephemeral", "ttl": "1h"}


@pytest.mark.parametrize(("limit", "expected"), [(16000, 8000), (4096, 3072), (1500, None)])
def test_a_thinking_budget_shrinks_with_the_output_limit(limit, expected):
    server = AnthropicServer([THINKING])
    server.model = "anthropic:claude-haiku-4-5"
    model_for(server, thinking=8000).answer(OPENING, limit)
    assert server.bodies[0].get("thinking", {}).get("budget_tokens") == expected


def test_anthropic_usage_counts_compaction_and_each_cache_lifetime():
    raw = {
        "input_tokens": 10,
        "cache_read_input_tokens": None,
        "cache_creation_input_tokens": 50,
        "cache_creation": {"ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 30},
        "output_tokens": 9,
        "output_tokens_details": {"thinking_tokens": 4},
        "iterations": [
            {"type": "compaction", "input_tokens": 1000, "output_tokens": 100},
            {"type": "message", "input_tokens": 10, "output_tokens": 9},
        ],
        "speed": "fast",
        "inference_geo": "us",
    }
    expected = Usage(input=1010, cache_write_5m=20, cache_write_1h=30, output=109, reasoning=4)
    assert (anthropic_usage(raw, "5m"), anthropic_service(raw)) == (expected, Service("fast", us_only=True))


def test_overload_before_any_answer_costs_nothing():
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    talk = Talk(model_for(AnthropicServer([]), streaming(overloaded)))
    with pytest.raises(ModelError, match=r"Overloaded\. Gave up after 8"):
        talk.step()
    assert talk.book.totals().total_usd == 0


def test_anthropic_usage_that_never_got_its_final_count_is_not_taken_as_the_bill():
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 9, "output_tokens": 1}}}
    with pytest.raises(ModelError, match="ended early") as caught:
        model_for(AnthropicServer([]), streaming(start, {"type": "message_stop"})).answer(OPENING, 100)
    assert caught.value.maybe_billed


def test_openai_gets_its_encrypted_reasoning_and_phase_back():
    body = second_request(ResponsesServer([THINKING] * 2), effort="low")
    reasoning, message = body["input"][1:3]
    assert (reasoning["encrypted_content"], message["phase"]) == ("seal1", "commentary")
    assert (body["reasoning"], body["service_tier"]) == ({"effort": "low"}, "default")


def test_openai_is_billed_at_the_tier_that_it_reports():
    server = ResponsesServer([THINKING])
    server.service_tier = "priority"
    talk = Talk(model_for(server, service_tier="priority", max_output_tokens=1000))
    talk.step()
    assert talk.book.totals().tokens_usd == 2 * server.bill_usd
    assert Decimal(json.loads(talk.column("prices")[0])["output"]) == 20


def test_openai_usage_is_made_disjoint():
    lifetimes = {"ttl_30m_tokens": 100, "ttl_12h_tokens": 200}
    details = {"cached_tokens": 600, "cache_write_tokens": 300, "cache_write_tokens_details": lifetimes}
    raw = {"input_tokens": 1000, "input_tokens_details": details}
    raw |= {"output_tokens": 50, "output_tokens_details": {"reasoning_tokens": 40}}
    expected = Usage(input=100, cache_read=600, cache_write_30m=100, cache_write_12h=200, output=50, reasoning=40)
    assert openai_usage(raw, "30m") == expected


@pytest.mark.parametrize(
    ("event", "error", "attempts"),
    [
        ({"type": "error", "code": "context_length_exceeded", "message": "Too long"}, ContextFull, 1),
        ({"type": "response.failed", "response": {"error": {"code": "invalid_prompt"}}}, ModelError, 1),
        ({"type": "response.failed", "response": {"error": {"code": "server_error"}}}, ModelError, 8),
    ],
)
def test_openai_failures_that_the_sdk_does_not_raise_are_noticed(event, error, attempts):
    talk = Talk(model_for(ResponsesServer([]), streaming({"type": "response.created", "response": {}}, event)))
    with pytest.raises(error):
        talk.step()
    assert talk.column("kind") == ["reservation", "refusal"] * attempts


def test_a_compatible_server_gets_its_reasoning_back_and_the_limit_by_the_chosen_name():
    body = second_request(ChatServer([THINKING] * 2), output_limit_parameter="max_completion_tokens")
    assert body["messages"][2]["reasoning_content"] == "A deep thought."
    assert "max_tokens" not in body and body["max_completion_tokens"] == 64_000


def test_a_server_that_ignores_the_output_limit_is_billed_in_full_and_stopped():
    server = ChatServer([Say("On and on", output_tokens=70_000, ignores_limit=True)])
    talk = Talk(model_for(server))
    with pytest.raises(ModelError, match="output_limit_parameter"):
        talk.step()
    assert talk.book.totals().tokens_usd == server.bill_usd


def test_calls_with_no_index_and_cache_hits_in_timings_are_understood():
    calls = [{"id": name, "function": {"name": name, "arguments": '{"n": 1}'}} for name in "ab"]
    chunk = {"choices": [{"delta": {"tool_calls": calls}, "finish_reason": "stop"}]}
    usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 5}, "timings": {"cache_n": 70}}
    reply = model_for(ChatServer([]), streaming(chunk, usage)).answer(OPENING, 100)
    assert [(call.name, call.arguments) for call in reply.turn.calls] == [("a", {"n": 1}), ("b", {"n": 1})]
    assert reply.usage == Usage(input=30, cache_read=70, output=5)


@pytest.mark.parametrize(
    ("serve", "option"), [(ChatServer, {"thinking": "adaptive"}), (AnthropicServer, {"cache_lifetime": "12h"})]
)
def test_an_option_of_another_api_is_refused(serve, option):
    with pytest.raises(BadInput, match=next(iter(option))):
        model_for(serve([]), **option)


def test_anthropic_running_totals_are_not_added_up():
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 90, "output_tokens": 1}}}
    deltas = [
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}
        for usage in ({"input_tokens": 90, "output_tokens": 5}, {"input_tokens": None, "output_tokens": 12})
    ]
    model = model_for(AnthropicServer([]), streaming(start, *deltas, {"type": "message_stop"}))
    assert model.answer(OPENING, 100).usage == Usage(input=90, output=12)


@pytest.mark.parametrize(("lifetime", "usd"), [("30m", "0.0025"), ("12h", "0.004")])
def test_openai_cache_writes_have_their_own_rates(lifetime, usd):
    usage = {"input_tokens": 1000, "input_tokens_details": {"cache_write_tokens": 1000}, "output_tokens": 0}
    completed = streaming({"type": "response.completed", "response": {"usage": usage}})
    talk = Talk(model_for(ResponsesServer([]), completed, cache_lifetime=lifetime))
    talk.step()
    assert talk.book.totals().tokens_usd == Decimal(usd)
