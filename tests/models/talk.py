"""A metered conversation with a fake provider."""

import json
import sqlite3
from decimal import Decimal

import httpx2

from harness.models.conversation import Conversation, Exchange, Message, ToolResult, ToolSpec
from harness.models.metered import MeteredModel
from harness.models.naming import open_model
from harness.settings import ModelSettings, Settings
from ledger.book import SCHEMA, Book

WRITE = ToolSpec(
    name="write",
    description="Save a file.",
    parameters={"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
)
OPENING = Conversation(
    line="a", version=2, system="You write programs. " * 50, tools=(WRITE,), message=Message(text="Begin.")
)


def after(conversation, turn, words="Done."):
    results = tuple(ToolResult(call_id=call.id, text=words, failed=call.arguments is None) for call in turn.calls)
    history = (*conversation.history, Exchange(message=conversation.message, turn=turn))
    message = Message(results=results, text="" if results else words)
    return conversation.model_copy(update={"history": history, "message": message})


def streaming(*events):
    """A transport's handler that answers every request with these events."""
    text = "".join(f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in events)
    return lambda request: httpx2.Response(200, text=text)


def model_for(server, handler=None, **options):
    chosen = ModelSettings(model=server.model, base_url=server.url, price=server.price, **options)
    client = httpx2.Client(transport=httpx2.MockTransport(handler or server.handle))
    return open_model("chosen", Settings(models={"chosen": chosen}), http_client=client)


class Talk:
    def __init__(self, model, budget="5", opening=OPENING):
        self.connection = sqlite3.connect(":memory:", isolation_level=None)
        for statement in SCHEMA:
            self.connection.execute(statement)
        self.book, self.conversation = Book(self.connection), opening
        self.waits, self.notices = [], []
        self.use(model, budget)

    def use(self, model, budget="5"):
        self.metered = MeteredModel(model, self.book, Decimal(budget), self.notices.append, self.waits.append)

    def step(self, words="Done."):
        turn = self.metered.next_turn(self.conversation)
        self.conversation = after(self.conversation, turn, words)
        return turn

    def column(self, name):
        return [value for (value,) in self.connection.execute(f"SELECT {name} FROM ledger_entries ORDER BY id")]
