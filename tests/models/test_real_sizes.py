"""Whole runs whose turns are as large and as slow as a real model's, against each provider's own rules."""

import re
from dataclasses import replace
from decimal import Decimal

import pytest

from harness.evaluation.league.store import LeagueStore
from harness.evaluation.league.table import table
from harness.workspace.audit import audit
from tests.models.hosts import HOSTS, Claude
from tests.models.rehearsal import Player, recorded_turns, rehearse, with_thinking
from tests.models.talk import model_for
from tests.models.wire import Say, Use
from tests.scripts import PERFECT, STICKS, Listener, claim, run, write_brief


def turns_of_recorded_sizes():
    """The default recording's turns, each swapped for one of its size that suits a quick game."""
    turns = []
    for number, turn in enumerate(recorded_turns()[:-1]):
        comments = f"# Draft {number} of a long brain.\n" * (turn.tokens // 10)
        use = Use("write_brain", {"source": comments + PERFECT}) if number else Use("read_brain", {"name": "erratic"})
        turns.append(Say(turn.text if number else comments, (use, Use("play"))))
    return with_thinking([*turns, Say(calls=(Use("submit", claim()),))])


def run_against(server, workspace, executor, budget, **request):
    """The ledger keeps the server's time, on which a turn takes from 3 to 15 minutes."""
    workspace.book.clock = lambda: server.now
    heard, brief = Listener(), write_brief(workspace.root, "guardrails: {no_recipe: true}")
    stopped = run(workspace, executor, brief, model_for(server), heard, budget_usd=Decimal(budget), **request)
    bill = workspace.book.totals()
    assert not server.complaints and not audit(workspace).problems
    assert bill.tokens_usd == server.bill_usd and bill.total_usd <= Decimal(budget)
    return stopped, heard


@pytest.mark.parametrize("host", HOSTS)
def test_two_dollars_put_a_brain_in_the_league(workspace, executor, host):
    turns = turns_of_recorded_sizes()
    server = HOSTS[host](Player(turns))
    run_against(server, workspace, executor, "2")
    assert "line/v002" in [row.name for row in table(LeagueStore(workspace, STICKS)).rows]
    steps = workspace.store.steps(workspace.store.version("line", 2))
    # The last may be cut, since this provider takes no notice when it is told how little the budget has left.
    assert [step.turn.ending for step in steps[:7]] == ["complete"] * 7 and len(steps) <= 8
    assert max(charge["output"] for charge in server.charges) > 49_000
    assert workspace.book.totals().tokens.cache_read > 0


def test_a_larger_budget_plays_every_turn(workspace, executor):
    server = Claude(Player(turns_of_recorded_sizes()))
    run_against(server, workspace, executor, "5")
    assert workspace.store.incumbent("line").proposed == "submitted"
    assert len(workspace.store.steps(workspace.store.incumbent("line"))) == len(recorded_turns())


@pytest.mark.parametrize("host", ["anthropic", "openai", "compatible"])
def test_a_quarter_of_a_dollar_buys_a_whole_turn_with_its_thinking(workspace, executor, host):
    source = "# A line of a brain.\n" * 600 + PERFECT
    turn = Say(calls=(Use("write_brain", {"source": source}),), thinking_tokens=10_000)
    server = HOSTS[host](Player([turn] * 3))
    stopped, heard = run_against(server, workspace, executor, "0.25", cycles=10)
    assert workspace.store.incumbent("line").number == 2 and "Raise --budget" in stopped
    assert any("a turn can have" in notice for notice in heard.notices)


def test_a_quarter_of_a_dollar_is_mostly_spent_on_short_turns(workspace, executor):
    def diligent(body):
        if len(body["tools"]) == 1:
            return Say(calls=(Use("verdict", {"passage": ""}),))
        if "nearly spent" in str(body["messages"][-1]):
            return Say(calls=(Use("write_brain", {"source": PERFECT}), Use("submit", claim("Counts."))))
        return Say(calls=(Use("note", {"hypothesis": f"Idea {len(server.charges)}. " * 150}),))

    server = Claude(diligent)
    stopped, _ = run_against(server, workspace, executor, "0.25", cycles=20)
    assert workspace.store.incumbent("line").proposed == "submitted" and "Raise --budget" in stopped
    assert workspace.book.totals().total_usd > Decimal("0.19")


def test_a_call_shows_its_tokens_and_cost_as_it_streams_and_its_true_ones_at_the_end(workspace, executor, monkeypatch):
    monkeypatch.setattr("harness.models.call_progress.SECONDS_BETWEEN_REPORTS", 0)
    writing = replace(turns_of_recorded_sizes()[1], thinking_tokens=20_000)
    server = Claude(Player([writing, Say(calls=(Use("submit", claim()),))]))
    server.tokens_an_event = 1000
    _, heard = run_against(server, workspace, executor, "2")
    *during, end = [each for each in heard.calls if each.started == max(heard.calls, key=lambda c: c.usd).started]
    assert list(dict.fromkeys(each.part for each in during)) == ["", "thinking", "text", "write_brain", "play"]
    outputs = [each.usage.output for each in during]
    assert outputs == sorted(outputs) and len(set(outputs)) > 25
    assert end.is_over and end.usage.output == writing.tokens
    assert abs(during[-1].usd / end.usd - 1) < 0.1 and end.usd <= end.most_usd
    assert re.fullmatch(
        r"writing play, 0:\d\d: ~[23]\d,\d+ tokens and ~\$0\.3\d+ so far, of \$0\.7\d+ at most", str(during[-1])
    )


@pytest.mark.slow
def test_the_command_line_shows_real_sized_calls_and_ends_with_the_providers_bill(tmp_path):
    """`make rehearse` does the same with the recording's own soccer brain, which takes half an hour."""
    server = Claude(Player(turns_of_recorded_sizes()))
    server.tokens_an_event = 600
    (tmp_path / "briefs").mkdir()
    write_brief(tmp_path / "briefs", "guardrails: {no_recipe: true}", name="open")
    printed = rehearse(tmp_path, server, "--budget", "2", "--workers", "1")
    assert "(thinking, 0:" in printed and "(40,000 thinking)" in printed and "cut off" not in printed
