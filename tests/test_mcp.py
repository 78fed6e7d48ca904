import json
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters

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
            assert (await text(agent, "read_brain")).startswith(f"{PERFECT}\nLeft for all cycles")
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
