"""The MCP server: the author's own tools, and three for waiting on them."""

from typing import Annotated, Any

import anyio
import mcp_types as types
import yaml
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import Field, TypeAdapter, ValidationError

from harness import prompts
from harness.mcp.line import ServedLine
from harness.mcp.turns import Answer, Turns

USUAL_WAIT, LONGEST_WAIT = 40, 3600  # seconds. Many clients give up after 60
WAIT = "wait_seconds"
SECONDS: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(ge=0, le=LONGEST_WAIT)])


def build_server(line: ServedLine) -> Server[Any]:
    words, turns = yaml.safe_load(prompts.render("mcp", usual_wait=USUAL_WAIT)), Turns(line)
    waiting = {"briefing": turns.briefing, "poll": turns.poll, "cancel": turns.cancel}
    schemas: dict[str, tuple[str, Any]] = {
        name: (words[name], {"type": "object", "properties": {}}) for name in waiting
    }
    schemas |= {tool.name: (tool.description, tool.parameters) for tool in line.tools}
    wait = {WAIT: SECONDS.json_schema() | {"description": words[WAIT]}}

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=name, description=does, input_schema=schema | {"properties": schema["properties"] | wait})
            for name, (does, schema) in schemas.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = dict(params.arguments or {})
        try:
            seconds = SECONDS.validate_python(arguments.pop(WAIT, USUAL_WAIT))
        except ValidationError as error:
            problems = [each | {"loc": (WAIT,)} for each in map(dict, error.errors())]
            return _result(Answer(prompts.say("bad_arguments", problems=problems), failed=True))
        if params.name in waiting:
            return _result(await waiting[params.name](seconds))
        return _result(await turns.call(params.name, arguments, seconds))

    return Server("brain-harness", instructions=words["instructions"], on_list_tools=list_tools, on_call_tool=call_tool)


def _result(answer: Answer) -> types.CallToolResult:
    content: list[Any] = [types.TextContent(text=answer.text)]
    content += [types.ImageContent(data=answer.image, mime_type="image/png")] if answer.image else []
    return types.CallToolResult(content=content, is_error=answer.failed)


def serve(line: ServedLine) -> None:
    """On standard input and output, until the client closes them."""

    async def run() -> None:
        server = build_server(line)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
