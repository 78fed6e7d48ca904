"""`harness doctor --model`."""

import json
from decimal import Decimal

import pytest

from harness.doctor.model_check import check_model
from tests.models.hosts import HOSTS, Claude, Ollama
from tests.models.loopback import listening
from tests.models.talk import model_for
from tests.models.wire import ChatServer, Fail, Say, Use
from tests.scripts import cli

CENT = Decimal("0.01")
CALL = Say(calls=(Use("report", {"number": 391}),), thinking_tokens=60)
WORD = Say("Harbour.")


def kept(server, budget=CENT):
    """Tools, reasoning, caching and usage, and then what is said of them."""
    findings, bill = check_model(model_for(server), budget, print)
    assert bill.total_usd <= budget
    return [each.kept for each in findings], " ".join(each.detail for each in findings)


@pytest.mark.parametrize("host", HOSTS.values())
def test_all_four_checks_pass_on_each_provider_for_under_a_cent(host):
    server = host([CALL, WORD])
    assert kept(server)[0] == [True] * 4 and server.bill_usd < CENT


def test_the_command_says_what_it_may_spend_before_it_does(tmp_path):
    server = Claude([CALL, WORD] * 2)
    with listening(server) as model:
        text, as_json = cli(tmp_path, "doctor", *model), cli(tmp_path, "doctor", *model, "--json")
    lines = text.stdout.splitlines()
    assert text.returncode == 0 and "under a cent" in lines[0] and lines[-1].startswith("That cost $0.00")
    assert [each["kept"] for each in json.loads(as_json.stdout)] == [True] * 4 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("script", "expected", "words"),
    [
        ([Say("391")], [False, None, None, True], 'said "391"'),
        ([Fail(401)], [False, None, None, None], "HTTP 401"),
        ([CALL, Fail(400, "Missing a signature")], [False, False, None, True], "Missing a signature"),
        ([CALL, Say("I got nothing.")], [False, True, True, True], "did not repeat"),
        ([Say(thinking_tokens=5000)], [None, None, None, True], "--budget 0.10"),
        ([Say(calls=CALL.calls, reports_usage=False), WORD], [True, None, True, False], "would be an estimate"),
    ],
)
def test_each_check_can_fail(script, expected, words):
    found, said = kept(ChatServer(script))
    assert found == expected and words in said


def test_a_dear_model_is_not_called_until_the_budget_allows():
    server = Claude([CALL, WORD])
    server.model = "anthropic:claude-fable-5-2"
    assert kept(server)[0] == [None] * 4 and not server.requests
    assert kept(server, Decimal("0.1"))[0] == [True] * 4


def test_a_local_server_whose_context_would_not_hold_a_run_is_found_out():
    server = Ollama([CALL, WORD])
    server.context = 2048
    found, said = kept(server)
    assert found[0] is False and "truncating prompts" in said
