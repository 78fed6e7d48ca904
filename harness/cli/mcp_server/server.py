"""The MCP server: the author's own tools, and three for waiting on them."""

from typing import Any

import anyio
import mcp_types as types
import yaml
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import Field, ValidationError

from harness import prompts
from harness.author.tools.argument_types import Arguments, Integer
from harness.cli.mcp_server.line import ServedLine
from harness.cli.mcp_server.turns import ToolAnswer, Turns

USUAL_WAIT, MAX_WAIT = 40, 3600  # seconds. Many clients give up after 60
WAIT, PART = "wait_seconds", "part"


class Options(Arguments):
    """The arguments that are for the server itself. Only `briefing` takes a part."""

    wait_seconds: float = Field(USUAL_WAIT, ge=0, le=MAX_WAIT)
    part: Integer = Field(1, ge=1)


def build_server(line: ServedLine) -> Server[Any]:
    words, turns = yaml.safe_load(prompts.render("mcp", usual_wait=USUAL_WAIT)), Turns(line)
    wait = {WAIT: {"type": "number", "minimum": 0, "maximum": MAX_WAIT, "description": words[WAIT]}}
    part = {PART: {"type": "integer", "minimum": 1, "description": words[PART]}}
    schemas: dict[str, tuple[str, Any]] = {
        name: (words[name], {"type": "object", "properties": properties})
        for name, properties in (("briefing", part), ("poll", {}), ("cancel", {}))
    }
    schemas |= {tool.name: (tool.description, tool.parameters) for tool in line.tools}

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=name, description=does, input_schema=schema | {"properties": schema["properties"] | wait})
            for name, (does, schema) in schemas.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        name, arguments = params.name.strip(), dict(params.arguments or {})
        own = (WAIT, PART) if name == "briefing" else (WAIT,)
        try:
            options = Options.model_validate({key: arguments.pop(key, None) for key in own})
        except ValidationError as error:
            return _result(ToolAnswer(prompts.say("bad_arguments", problems=error.errors()), failed=True))
        match name:
            case "briefing":
                return _result(await turns.briefing(options.wait_seconds, options.part))
            case "poll":
                return _result(await turns.poll(options.wait_seconds))
            case "cancel":
                return _result(await turns.cancel(options.wait_seconds))
        return _result(await turns.call(name, arguments, options.wait_seconds))

    return Server("brain-harness", instructions=words["instructions"], on_list_tools=list_tools, on_call_tool=call_tool)


def _result(answer: ToolAnswer) -> types.CallToolResult:
    content: list[Any] = [types.TextContent(text=answer.text)]
    content += [types.ImageContent(data=answer.image, mime_type="image/png")] if answer.image else []
    return types.CallToolResult(content=content, is_error=answer.failed)


def serve(line: ServedLine) -> None:
    """Serve on standard input and output, until the client closes them."""

    async def run() -> None:
        server = build_server(line)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
