"""The many ways in which servers speak Chat Completions."""

import json
from decimal import Decimal

import pytest

from harness.models.conversation import Message, ToolSpec
from harness.models.model import ContextFull, ModelError
from tests.models.hosts import HOSTS, DeepSeek, Gemini, Mistral, Ollama, OpenRouter, Vllm, turns_of
from tests.models.talk import OPENING, WRITE, Talk, model_for, streaming
from tests.models.wire import ChatServer, Fail, Say, Use

THINKING = Say("Writing.", (Use("write", {"code": "x"}), Use("write", {"code": "y"})), thought="A deep thought.")
TWO_TOOLS = OPENING.model_copy(update={"tools": (WRITE, ToolSpec(name="read_all", description="", parameters={}))})
X, Y = '{"code": "x"}', '{"code": "y"}'


def piece(index=None, id=None, name=None, arguments=None):
    return {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}


def answer_to(*deltas, usage=None):
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
    end = {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage}
    return model_for(ChatServer([]), streaming(*chunks, end)).answer(TWO_TOOLS, 1000)


def sent_back(server, **options):
    talk = Talk(model_for(server, **options))
    talk.step(), talk.step()
    assert not server.complaints
    return turns_of(server.bodies[1])[0]


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(0, "a", "write"), piece(1, "b", "write"), piece(0, None, None, X), piece(1, None, None, Y)],
        [piece(0, "a", "write", X), piece(0, "b", "write", Y)],
        [piece(0, "a", "write", X), piece(0, "a", "write", Y)],
        [piece(0, "a", "write", X), piece(1, "a", "write", Y)],
        [piece(None, None, "write", X), piece(None, None, "write", Y)],
        [piece(0, "", "write"), piece(0, "", "", X), piece(0, "", "write"), piece(0, "", "", Y)],
        [piece(None, "a", "write", X[:5]), piece(None, "b", "write", Y), piece(None, "a", None, X[5:])],
        [piece(0, "a", "write", X[:5]), piece(0, "b", "write", X[5:]), piece(1, "c", "write", Y)],
        [piece(0, "a", "write", X[:5]), piece(1, None, None, X[5:]), piece(2, "b", "write", Y)],
        [piece(0, "a", "wri"), piece(0, None, "te", X), piece(1, "b", "write", Y)],
        [piece(0, "a", "write", "{}"), piece(0, None, None, X), piece(1, "b", "write", Y), piece(1, None, "write", "")],
        [piece(0, "a", "write", X), piece(0, "a", "write", X), piece(1, "b", "write", Y)],
        [piece(0, "a", "write", json.loads(X)), piece(0, "b", "write", json.dumps(Y))],
        [piece(1, "a", "functions.write:0", X), piece(2, 7, "default_api:write", Y)],
    ],
)
def test_every_unambiguous_form_of_parallel_calls_is_read(pieces):
    calls = answer_to(*({"tool_calls": [each]} for each in pieces)).turn.calls
    assert [(call.name, call.arguments) for call in calls] == [("write", {"code": "x"}), ("write", {"code": "y"})]
    assert calls[0].id != calls[1].id


@pytest.mark.parametrize("ids", [("a", "b", "c"), (None, None, None)])
def test_calls_with_no_arguments_stay_apart(ids):
    pieces = [piece(0, ids[0], "read_all"), piece(0, ids[1], "write", X), piece(0, ids[2], "read_all")]
    assert [call.name for call in answer_to({"tool_calls": pieces}).turn.calls] == ["read_all", "write", "read_all"]


def test_the_older_form_of_a_call_is_read():
    [call] = answer_to({"function_call": {"name": "write"}}, {"function_call": {"arguments": X}}).turn.calls
    assert (call.name, call.arguments) == ("write", {"code": "x"})


def test_thinking_that_comes_as_parts_of_the_content_is_not_text_and_goes_back_whole():
    server = Mistral([THINKING] * 2)
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "A deep thought."}]}
    assert sent_back(server)["content"] == [thought, {"type": "text", "text": "Writing."}]
    assert Talk(model_for(Mistral([THINKING]))).step().text == "Writing."


def test_a_signature_on_a_call_goes_back_on_that_call():
    first, second = sent_back(Gemini([THINKING] * 2))["tool_calls"]
    assert first["extra_content"] == {"google": {"thought_signature": "seal1"}} and "extra_content" not in second


def test_empty_reasoning_goes_back_too():
    assert sent_back(DeepSeek([Say(calls=(Use("write"),))] * 2))["reasoning_content"] == ""


def test_signed_and_encrypted_reasoning_keep_their_parts():
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "index": 0}
    parts = [text | {"text": "A"}, text | {"text": "B"}, text | {"signature": "s"}, text | {"text": "C"}]
    parts += [sealed | {"data": "1"}, sealed | {"data": "2"}]
    [message] = answer_to(*({"reasoning_details": [each]} for each in parts), {"content": "So."}).turn.native["items"]
    assert message["reasoning_details"] == [text | {"text": "AB", "signature": "s"}, *parts[3:]]


@pytest.mark.parametrize("host", HOSTS.values())
@pytest.mark.parametrize("turn", [Say(), Say(thinking_tokens=70_000), Say(calls=(Use("write", id=""),), thought="Hm")])
def test_a_turn_that_is_empty_cut_or_unnumbered_leaves_a_history_that_each_provider_takes(host, turn):
    server = host([turn, Say("Fine.")])
    talk = Talk(model_for(server))
    talk.step()
    assert talk.step().text == "Fine." and talk.book.totals().tokens_usd == server.bill_usd


def test_an_image_for_mistral_goes_inside_the_result():
    server = Mistral([THINKING] * 2)
    talk = Talk(model_for(server, images=True))
    talk.step()
    results = tuple(each.model_copy(update={"image": b"PNG"}) for each in talk.conversation.message.results)
    talk.conversation = talk.conversation.model_copy(update={"message": Message(results=results)})
    talk.step()
    assert server.bodies[1]["messages"][-1]["content"][1]["type"] == "image_url"


def test_deepseeks_cache_hits_are_priced_as_reads():
    server = ChatServer([])
    server.price = "3,15,0.3,3.75"
    usage = {"prompt_tokens": 1000, "prompt_cache_hit_tokens": 800, "completion_tokens": 100}
    talk = Talk(model_for(server, streaming({"choices": [{"finish_reason": "stop"}], "usage": usage})))
    talk.step()
    assert (talk.book.totals().tokens_usd, talk.book.totals().cache_hit_rate) == (Decimal("0.00234"), 0.8)


def test_claude_through_openrouter_is_cached_and_kept_to_its_listed_price():
    server = OpenRouter([THINKING] * 3)
    talk = Talk(model_for(server))
    talk.step(), talk.step(), talk.step()
    assert all(charge["read"] for charge in server.charges[1:]) and talk.book.totals().tokens_usd == server.bill_usd
    assert server.bodies[0]["provider"] == {"max_price": {"prompt": "2", "completion": "10"}}


@pytest.mark.parametrize("context_tokens", [None, Vllm.window])
def test_a_conversation_uses_most_of_a_window_that_counts_the_output_limit(context_tokens):
    server = Vllm(lambda body: Say(calls=(Use("write", {"code": "total = total + 1\n" * 300}),)))
    talk = Talk(model_for(server, context_tokens=context_tokens))
    with pytest.raises(ContextFull):
        for _ in range(100):
            talk.step()
    assert sum(server.charges[-1].values()) > 0.8 * Vllm.window
    assert talk.book.totals().tokens_usd == server.bill_usd


@pytest.mark.parametrize(
    ("failure", "limit"),
    [
        (Fail(400, "max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens"), 32_000),
        (Fail(400, "max_tokens is too large: 64000. This model supports at most 16384 completion tokens"), 16_384),
        (Fail(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"), 8192),
        (Fail(400, "`max_tokens` must be less than or equal to `8192`"), 8192),
        (Fail(402, "Use fewer max_tokens. You requested up to 64000 tokens, but can only afford 12000"), 12_000),
        (Fail(429, "Request too large. The input or output tokens must be reduced", "rate_limit_exceeded"), 32_000),
        (Fail(422, "max_new_tokens is too high"), 32_000),
    ],
)
def test_a_limit_that_a_server_refuses_is_lowered_at_no_cost(serve, failure, limit):
    server = serve([failure, Say("One."), Say("Two.")])
    talk = Talk(model_for(server))
    talk.step(), talk.step()
    assert [server.limit(body) for body in server.bodies] == [64_000, limit, limit]
    assert talk.book.totals().tokens_usd == server.bill_usd and "lower output limit" in talk.notices[0]


def test_sglangs_words_for_a_limit_that_passes_its_window_are_understood():
    said = "Over the maximum context length of 65536 tokens: 9000 from the input and 64000 for the completion"
    server = ChatServer([Fail(400, said), Fail(400, said), Say("Fine.")])
    assert Talk(model_for(server)).step().text == "Fine."


@pytest.mark.parametrize("words", [3000, 4500])
def test_a_server_that_truncates_prompts_is_found_out_within_two_calls(words):
    server = Ollama(lambda body: THINKING)
    talk = Talk(model_for(server), opening=OPENING.model_copy(update={"system": "word " * words}))
    with pytest.raises(ModelError, match=r"read only 4,096 tokens.*OLLAMA_CONTEXT_LENGTH"):
        for _ in range(20):
            talk.step("word " * 400)
    assert sum(charge["input"] == Ollama.context for charge in server.charges) <= (2 if words > 4096 else 3)
