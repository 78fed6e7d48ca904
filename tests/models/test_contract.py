"""What every adapter does, through its real SDK."""

import traceback

import httpx2
import pytest

from harness.models.conversation import Message
from harness.models.model import ContextFull, ModelError
from tests.models.talk import OPENING, Talk, model_for
from tests.models.wire import SERVERS, Fail, Say, Use

WRITING = Say("I will write é.", (Use("write", {"code": "x = 'é'\n"}), Use("write")), thought="Hmm, let me see.")


def test_a_tool_conversation_is_billed_as_the_server_bills_it(serve):
    server = serve([WRITING, WRITING, Say("Finished.")])
    talk = Talk(model_for(server))
    first, _, last = talk.step("Saved it."), talk.step(), talk.step()
    assert (first.text, first.ending, last.text, last.calls) == ("I will write é.", "complete", "Finished.", ())
    assert [(call.id, call.arguments) for call in first.calls] == [("id_1_0", {"code": "x = 'é'\n"}), ("id_1_1", {})]
    assert all(words in server.requests[1].content.decode() for words in ("Saved it.", "Save a file.", "You write"))
    totals = talk.book.totals()
    assert (totals.tokens_usd, totals.calls, totals.estimated) == (server.bill_usd, 3, False)
    assert totals.tokens.cache_read == sum(charge["read"] for charge in server.charges)
    assert server.charges[2]["read"] == sum(server.charges[1].values()) - server.charges[1]["output"]


@pytest.mark.parametrize(
    "nonsense",
    [
        Say(),
        Say(" \n"),
        Say(thought="On and on", ending="cut"),
        Say("half a character \ud83d", (Use("write", '{"code": "\\ud83d"}'),)),
        Say(calls=(Use("write", id="same"), Use("write", id="same"))),
        Say(calls=(Use("write", id=""), Use("write", id="functions.write:0"), Use("write", id="call_0"))),
        Say(calls=(Use(""), Use("no such tool!"))),
    ],
)
def test_nonsense_leaves_a_history_that_the_api_accepts(serve, nonsense):
    server = serve([nonsense, nonsense, Say("Fine.")])
    talk = Talk(model_for(server))
    turns = [talk.step() for _ in range(3)]
    assert [len(turn.calls) for turn in turns] == [len(nonsense.calls)] * 2 + [0]
    assert talk.book.totals().tokens_usd == server.bill_usd


def test_arguments_that_are_not_a_json_object_are_never_guessed_at(serve):
    garbage = ['{"code": "x", "more": "cut o', "[1]", "nope", '{"code": NaN}', "[" * 5000]
    server = serve([Say(calls=tuple(Use("write", text) for text in garbage)), Say("Fine.")])
    talk = Talk(model_for(server))
    assert [call.arguments for call in talk.step().calls] == [None] * len(garbage)
    assert talk.step().text == "Fine."


@pytest.mark.parametrize("ending", ["cut", "refused"])
def test_an_unfinished_turn_is_marked_and_billed(serve, ending):
    server = serve([Say("No.", (Use("write", {"code": "x"}),), ending=ending)])
    talk = Talk(model_for(server))
    turn = talk.step()
    assert (turn.text, turn.ending, talk.book.totals().tokens_usd) == ("No.", ending, server.bill_usd)


def test_a_turn_that_used_its_whole_limit_is_cut_whatever_the_server_says(serve):
    model = model_for(serve([Say("On and on", output_tokens=100)] * 2))
    assert [model.answer(OPENING, limit).turn.ending for limit in (100, 101)] == ["cut", "complete"]


def test_missing_usage_is_estimated_and_marked(serve):
    talk = Talk(model_for(serve([Say("Hello there.", reports_usage=False)])))
    talk.step()
    totals = talk.book.totals()
    assert totals.estimated and totals.tokens.input > 200 and totals.tokens.output == 3


@pytest.mark.parametrize("breaks", ["closes", "resets", "times_out", "errors"])
def test_a_broken_stream_is_retried_and_stays_on_the_bill(serve, breaks):
    server = serve([Say("Lost.", breaks=breaks), Say("Found.")])
    talk = Talk(model_for(server))
    assert talk.step().text == "Found."
    totals = talk.book.totals()
    assert talk.column("kind") == ["reservation", "reservation", "call"]
    assert totals.estimated and totals.tokens_usd > server.bill_usd > totals.tokens_usd - totals.uncertain_usd


def test_refused_requests_are_retried_by_the_harness_alone_and_cost_nothing(serve):
    server = serve([Fail(429, retry_after="45"), Fail(529), Fail(500), Say("At last.")])
    talk = Talk(model_for(server))
    assert talk.step().text == "At last."
    assert talk.column("kind") == ["reservation", "refusal"] * 3 + ["reservation", "call"]
    assert talk.waits[0] == 45 and "HTTP 429" in talk.notices[0]
    assert talk.book.totals().tokens_usd == server.bill_usd


def test_a_gateway_time_out_may_have_been_billed(serve):
    talk = Talk(model_for(serve([Fail(504), Say("Hello.")])))
    talk.step()
    assert talk.book.totals().uncertain_usd > 0


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (Fail(401, "Wrong key sk-secret-1234, or sk-se****1234"), r"Check the key in \$TEST_KEY"),
        (Fail(429, code="enforced_spend_limit_reached"), "spend limit"),
        (Fail(429, code="insufficient_quota"), "spend limit"),
        (Fail(404), "model's id"),
        (Fail(400, "No such option"), "No such option"),
    ],
)
def test_a_final_error_stops_at_once_with_its_cause_and_no_key(serve, failure, advice, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "sk-secret-1234")
    server = serve([failure])
    talk = Talk(model_for(server, key_variable="TEST_KEY"))
    with pytest.raises(ModelError, match=advice) as caught:
        talk.step()
    assert "sk-se" not in "".join([*traceback.format_exception(caught.value), *talk.connection.iterdump()])
    assert (len(server.requests), talk.book.totals().total_usd) == (1, 0)


@pytest.mark.parametrize(
    "failure",
    [
        Fail(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        Fail(400, code="context_length_exceeded"),
        Fail(400, code="exceed_context_size_error"),
        Fail(413),
    ],
)
def test_a_context_overflow_is_told_apart(serve, failure):
    with pytest.raises(ContextFull):
        Talk(model_for(serve([failure]))).step()


def test_a_server_that_is_not_there_is_given_up_on_quickly_and_costs_nothing(serve):
    def refuse(request):
        raise httpx2.ConnectError("Connection refused")

    talk = Talk(model_for(serve([]), refuse))
    with pytest.raises(ModelError, match=r"Could not connect to http://127\.0\.0\.1:9.*after 3 attempts"):
        talk.step()
    assert talk.book.totals().total_usd == 0


@pytest.mark.parametrize("page", ["<html>Hello</html>", "event: x\ndata: {oops\n\n", "event: x\ndata: [1]\n\n"])
def test_a_server_that_speaks_another_language_fails_cleanly(serve, page):
    talk = Talk(model_for(serve([]), lambda request: httpx2.Response(200, text=page)))
    with pytest.raises(ModelError, match=r"not in the API's format.*Check the base URL.*may have been billed"):
        talk.step()
    assert talk.column("kind") == ["reservation"]


def test_a_call_without_its_result_is_never_sent(serve):
    server = serve([WRITING])
    talk = Talk(model_for(server))
    talk.step()
    talk.conversation = talk.conversation.model_copy(update={"message": Message(text="Carry on.")})
    with pytest.raises(ModelError, match="exactly one result"):
        talk.step()
    assert (len(server.requests), talk.book.totals().tokens_usd) == (1, server.bill_usd)


def test_a_conversation_can_move_to_another_model(serve):
    talk = Talk(model_for(serve([WRITING])))
    talk.step()
    for other in (other for other in SERVERS.values() if other is not serve):
        server = other([WRITING])
        talk.use(model_for(server))
        talk.step()
        sent = server.requests[0].content.decode()
        assert "I will write" in sent and "seal" not in sent and "Hmm" not in sent


@pytest.mark.parametrize("images", [True, False])
def test_an_image_goes_only_to_a_model_that_sees_it_and_is_reserved_for(serve, images):
    server = serve([WRITING, Say("Seen.")])
    talk = Talk(model_for(server, images=images))
    talk.step()
    plain, (first, second) = talk.conversation, talk.conversation.message.results
    pictured = first.model_copy(update={"image": b"\x89PNG\xff\xfe\xfb"})
    talk.conversation = plain.model_copy(update={"message": Message(results=(pictured, second))})
    with_it, without = (talk.metered.plan(each).worst.prompt.prompt for each in (talk.conversation, plain))
    assert with_it - without == 5000 * images
    assert talk.step().text == "Seen."
    assert ("iVBOR//++w==" in server.requests[1].content.decode()) == images
