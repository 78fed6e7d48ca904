import json
import re
import subprocess
from functools import partial

import anyio
import pytest
from mcp import Client, StdioServerParameters

from harness.models.token_estimates import count_tokens
from tests.scripts import HARNESS, PERFECT, claim, cli, write_brief


def client(folder, *words):
    return Client(StdioServerParameters(command=HARNESS, args=["mcp", *map(str, words)], cwd=folder))


async def text(agent, tool, failed=False, **arguments):
    result = await agent.call_tool(tool, arguments)
    assert result.is_error == failed, result.content
    return result.content[0].text


@pytest.mark.slow
def test_an_agent_authors_a_line_with_slow_calls_polled_and_cancelled(tmp_path):
    words = "--brief", write_brief(tmp_path, "guardrails: {switch_off: tune}"), "--cycles", 2

    async def first_sitting():
        async with client(tmp_path, *words) as agent:
            tools = {tool.name: tool for tool in (await agent.list_tools()).tools}
            assert {"play", "poll", "cancel"} <= set(tools) and "tune" not in tools
            assert tools["write_brain"].input_schema["required"] == ["source"]
            assert "not had this cycle's report" in await text(agent, "play", failed=True)
            assert "Win more often." in await text(agent, "briefing")
            assert "Still running" in await text(agent, "experiment", code="while True: pass", wait_seconds=0)
            assert "not been collected" in await text(agent, "play", failed=True)
            assert "Still running" in await text(agent, "poll", wait_seconds=0.5)
            assert "was cancelled" in await text(agent, "cancel", failed=True)
            assert "games:" in await text(agent, "play", failed=True, games=-1)
            await text(agent, "write_brain", source=PERFECT, wait_seconds=0)
            assert "not been collected" in await text(agent, "briefing")
            assert "saved as d1" in await text(agent, "poll")
            await text(agent, "experiment", code="while True: pass", wait_seconds=1)

    async def second_sitting():
        async with client(tmp_path, *words) as agent:
            assert "has had 4 turns" in await text(agent, "briefing")
            async with anyio.create_task_group() as waiters:
                for tool in ("poll", "cancel"):
                    waiters.start_soon(text, agent, tool, True)
            assert (await text(agent, "read_brain")).startswith(PERFECT.strip())
            report = await text(agent, "submit", **claim())
            assert "v002 was: accepted" in report and "Win more often." not in report and "grabber" not in report
            assert "The run is over" in await text(agent, "submit", **claim())

    anyio.run(first_sitting)
    anyio.run(second_sitting)
    for report in ("league table", "league yardsticks", "ledger show", "notebook line"):
        assert "† is by an outside author" in cli(tmp_path, *report.split()).stdout
    assert "† is by an outside author" in (tmp_path / "notebooks_llm/line.md").read_text()
    assert list(json.loads(cli(tmp_path, "ledger", "show", "--by", "model", "--json").stdout)["groups"]) == [
        "cpu",
        "mcp",
    ]


@pytest.mark.slow
def test_with_no_brief_it_joins_a_relay_run(tmp_path):
    async def sitting():
        async with client(tmp_path) as agent:
            await text(agent, "briefing")
            assert "return 1\n\nThat ended the cycle" in await text(agent, "read_brain")
            assert "no brain written" in await text(agent, "poll")

    command = [HARNESS, "run", "--brief", write_brief(tmp_path, "max_turns: 1"), "--model", "relay", "--cycles", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        cli(tmp_path, "relay", "next")
        try:
            anyio.run(sitting)
        finally:
            run.kill()


@pytest.mark.slow
def test_a_call_that_waits_behind_another_says_whether_it_ran(tmp_path):
    answers = {}

    async def send(agent, label, tool, **arguments):
        answers[label] = (await agent.call_tool(tool, arguments)).content[0].text

    async def sitting():
        async with client(tmp_path, "--brief", write_brief(tmp_path), "--cycles", 2) as agent:
            await text(agent, "briefing", wait_seconds=None)
            async with anyio.create_task_group() as calls:
                endless = {"code": "while True: pass", "wait_seconds": 30}
                calls.start_soon(partial(send, agent, "first", "experiment", **endless))
                while "Still running" not in await text(agent, "poll", wait_seconds=0):
                    await anyio.sleep(0.05)
                await send(agent, "second", "write_brain", source=PERFECT, wait_seconds=0.2)
                assert list(answers) == ["second"] and answers["second"].startswith("Not run, because another call")
                await text(agent, "cancel", failed=True)
            assert "return 1" in await text(agent, "read_brain")
            assert "has started" in await text(agent, "write_brain", source=PERFECT, wait_seconds=0)
            assert "saved as d1" in await text(agent, "poll")
            async with anyio.create_task_group() as calls:
                for label in ("third", "fourth"):
                    calls.start_soon(partial(send, agent, label, "submit", **claim()))
            assert sorted(answers[label][:18] for label in ("third", "fourth")) == [
                "A new cycle starts",
                "Not run, because i",
            ]

    anyio.run(sitting)


def long_brain(folder, source):
    source += "".join(f"WEIGHT_{n} = {n / 7:.6f}  # the weight of feature {n}\n" for n in range(800))
    (folder / "long.py").write_text(source)
    return source


@pytest.mark.slow
def test_a_long_brain_is_left_to_read_brain_in_parts(tmp_path):
    source = long_brain(tmp_path, PERFECT)

    async def sitting():
        async with client(tmp_path, "--brief", write_brief(tmp_path, "start_from: long.py"), "--cycles", 2) as agent:
            reports, parts = [await text(agent, "briefing")], [await text(agent, "read_brain")]
            while rest := re.search(r"`first_line` (\d+)", parts[-1]):
                parts.append(await text(agent, "read_brain", first_line=rest[1]))
            assert len(parts) > 1 and "".join(part.partition("[Lines ")[0] for part in parts) == source
            reports.append(await text(agent, "submit", **claim()))
            assert all("802 lines" in each and "WEIGHT" not in each and "[m" in each for each in reports)
            assert max(map(count_tokens, reports + parts)) < 10_000

    anyio.run(sitting)
    assert (
        source in cli(tmp_path, "run", "--brief", "line.md", "--line", "other", "--model", "relay", "--dry-run").stdout
    )


def test_a_briefing_that_cannot_be_shortened_comes_in_parts(tmp_path):
    source = long_brain(tmp_path, PERFECT)
    brief = write_brief(tmp_path, "start_from: long.py\nguardrails: {switch_off: read_brain}")

    async def sitting():
        async with client(tmp_path, "--brief", brief) as agent:
            parts = [await text(agent, "briefing")]
            while rest := re.search(r"`part` (\d+)", parts[-1]):
                parts.append(await text(agent, "briefing", part=int(rest[1])))
            assert source in "".join(part.partition("[Part ")[0] for part in parts)
            assert max(map(count_tokens, parts)) < 10_000
            assert f"has {len(parts)} parts" in await text(agent, "briefing", failed=True, part=99)

    anyio.run(sitting)
