import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.author.specs import tool_specs
from harness.brief import Guardrails
from harness.errors import BadInput
from harness.models.relay_text import parse_reply


def parsed(text):
    turn = parse_reply(text, tool_specs("soccer", Guardrails()), "r")
    return turn.text, [(call.name, call.arguments) for call in turn.calls]


@given(st.text("ab<>&\"'\\/ \n\t{}=é", max_size=60))
def test_code_needs_no_escaping(code):
    reply = f'Here.\n<tool name="write_brain">\n<source>\n{code}\n</source>\n</tool>'
    assert parsed(reply) == ("Here.", [("write_brain", {"source": code})])


def test_a_reply_as_a_chat_window_gives_it_is_understood():
    reply = (
        "Sure!\n```xml\n<tool name='write_brain'><source>\n```python\nx = 1\n```\n</source></tool>\n"
        '<tool name="play">\n  <opponents>["wall", "chaser"]</opponents>\n</tool>\n<tool name="read_brain"/>\n```\n'
    )
    calls = [("write_brain", {"source": "x = 1"}), ("play", {"opponents": ["wall", "chaser"]}), ("read_brain", {})]
    assert parsed(reply)[1] == calls


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (" \n", "empty"),
        ('<tool name="write_brain"><source>def mo', "</source>"),
        ('<tool name="note"><text>a</text>', "</tool>"),
        ('<tool name="note">loose words</tool>', "<ARGUMENT>"),
        ("<tool note><text>a</text></tool>", 'name="NAME"'),
        ('<tool name="play"/>' * 101, "more than 100"),
    ],
)
def test_a_broken_reply_is_refused_whole(reply, complaint):
    with pytest.raises(BadInput, match=complaint):
        parsed(reply)
