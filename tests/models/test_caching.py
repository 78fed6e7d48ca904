"""The real tool loop and SDK, against a provider whose cache expires."""

from datetime import timedelta
from decimal import Decimal

import pytest

from harness.run.progress import Watcher
from harness.workspace.audit import audit
from harness.workspace.folder import Workspace
from tests.models.caching_server import CachingServer
from tests.models.talk import Talk, model_for
from tests.models.wire import RATES, ResponsesServer, Say, Use
from tests.scripts import PERFECT, claim, run, write_brief

TURNS = 40


class Pauses(Watcher):
    """On the server's clock a turn takes 20 seconds, and `play` as long as is given."""

    def __init__(self, server, minutes):
        self.server, self.minutes = server, minutes

    def turn(self, turn, recorded):
        self.server.now += timedelta(seconds=20)

    def tool(self, call, result, recorded):
        self.server.now += timedelta(minutes=self.minutes * (call.name == "play"))


def turns():
    for number in range(1, TURNS):
        use = Use("note", {"hypothesis": f"Idea {number}. " * 60}) if number % 5 else Use("play", {"games": number})
        yield Say("Trying this.", (use,), thought="Let me think. " * 40)
    yield Say(calls=(Use("submit", claim("Done.")),))


def cycle(folder, executor, minutes, **options):
    """A play every fifth turn."""
    server = CachingServer(turns())
    with Workspace.open(folder) as workspace:
        workspace.book.clock = lambda: server.now
        run(workspace, executor, write_brief(folder), model_for(server, **options), Pauses(server, minutes))
        totals = workspace.book.totals()
        assert (totals.calls, totals.tokens_usd) == (TURNS, server.bill_usd)
        assert not server.complaints and not audit(workspace).problems
    return server, totals


def test_ten_minute_tool_calls_still_leave_85_percent_of_input_as_cache_reads(tmp_path, executor):
    server, totals = cycle(tmp_path / "chosen", executor, minutes=10)
    short, _ = cycle(tmp_path / "short", executor, minutes=10, cache_lifetime="5m")
    assert totals.cache_hit_rate == server.hit_rate >= 0.85 > short.hit_rate
    assert server.bill_usd < short.bill_usd * Decimal("0.7")


def test_the_dearer_lifetime_is_not_bought_when_there_are_no_pauses(tmp_path, executor):
    server, totals = cycle(tmp_path, executor, minutes=0)
    assert totals.tokens.cache_write_1h == 0 and server.hit_rate > 0.9


def test_the_saving_and_the_cost_of_rereading_agree_with_the_providers_counts():
    server = CachingServer([Say("Hello.")] * 3)
    talk = Talk(model_for(server, cache_lifetime="5m"))
    talk.conversation = talk.conversation.model_copy(update={"system": "Many words. " * 1000})
    talk.step(), talk.step()
    server.now += timedelta(minutes=6)
    talk.step()
    first, second, third = (charge["read"] + charge["write"] for charge in server.charges)
    assert [charge["read"] for charge in server.charges] == [0, first, 0]
    totals = talk.book.totals()
    uncached = (first + second + third) * RATES["input"] + totals.tokens.output * RATES["output"]
    assert totals.cache_saved_usd == uncached / 10**6 - server.bill_usd
    assert totals.rereading_usd == (first * RATES["read"] + second * RATES["write"]) / 10**6


@pytest.mark.parametrize(
    ("minutes", "budget", "options"),
    [(10, "5", None), (45, "5", {"ttl": "12h"}), (45, "0.028", None), (800, "5", None)],
)
def test_openai_is_asked_for_12_hours_only_when_that_pays_and_can_be_spared(minutes, budget, options):
    server = ResponsesServer([Say("Hello.")] * 2)
    talk = Talk(model_for(server), budget)
    talk.step("word " * 1000)
    later = talk.book.clock() + timedelta(minutes=minutes)
    talk.book.clock = lambda: later
    talk.step()
    assert [body.get("prompt_cache_options") for body in server.bodies] == [None, options]


def test_a_brief_that_is_edited_in_mid_cycle_does_not_break_signed_thoughts(workspace, executor, tmp_path):
    steps = [Say(calls=(Use("write_brain", {"source": PERFECT}),), thought="Hmm."), None]

    def script(body):
        if steps and not steps[0]:
            steps.clear()
            raise KeyboardInterrupt
        return steps.pop(0) if steps else Say(calls=(Use("submit", claim("Done.")),))

    server = CachingServer(script)
    with pytest.raises(KeyboardInterrupt):
        run(workspace, executor, write_brief(tmp_path), model_for(server))
    run(workspace, executor, write_brief(tmp_path, "max_turns: 3", goal="Another goal."), model_for(server))
    for body in server.bodies[1:]:  # a run that resumes says what is left, but that message had never been answered
        result = body["messages"][-1]["content"][-1]
        result["content"] = result["content"].partition("\n\n")[0]
    assert not server.complaints and server.bodies[2] == server.bodies[1]
