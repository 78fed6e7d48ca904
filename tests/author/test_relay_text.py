import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.author.relay.text import parse_reply
from harness.author.tools.schemas import TOOLS
from harness.author.tools.specs import tool_specs
from harness.errors import BadInput
from harness.workspace.brief import Guardrails

SUBMIT = '<tool name="submit"><saw>x</saw><changed>y</changed><predicts>z</predicts><cites>m1</cites></tool>'
READ = '<tool name="read_brain"/>'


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
    write, play, read = (TOOLS[name].model_validate(arguments) for name, arguments in parsed(reply)[1])
    assert (write.source, play.opponents, read.name) == ("x = 1", ("wall", "chaser"), "draft")


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        ("\n  <old>\n    a\n  </old>\n  <new>\n  </new>\n", "    a", ""),
        ("\r\n<old>\r\n a\r\n</old>\r\n<new/>", " a", ""),
        ("\n  <old>a\n  </old><new >\nb\n    </new >", "a\n  ", "b\n    "),
        ('<parameter name="old">a</parameter><parameter name="new">b</parameter>', "a", "b"),
    ],
)
def test_the_layout_of_the_tags_is_no_part_of_a_value(arguments, old, new):
    assert parsed(f'<tool name=" edit_brain ">{arguments}</tool>')[1] == [("edit_brain", {"old": old, "new": new})]


@pytest.mark.parametrize(
    "reasoning",
    [
        f"<think>\nI could finish with\n{SUBMIT}\nbut will not.\n</think>",
        f"<Thinking>{SUBMIT}</Thinking> So. <reasoning effort='high'>{SUBMIT}</reasoning>",
        f"<think><reasoning>a</reasoning>{SUBMIT}</think>",
        f"[THINK]{SUBMIT}[/THINK]",
        f"<seed:think>{SUBMIT * 101}</seed:think>",
        '<think>Use <tool name="play"> or <tool>.</think>',
        f"The template opened this block. {SUBMIT}</think>",
        'So did this one, with half a <tool name="play"> call.\n</think>',
        "<think>Closed twice.</think></think>",
        "I write no `<think>` block.",
    ],
)
def test_calls_in_reasoning_never_run(reasoning):
    assert parsed(f"{reasoning}\n{READ}") == (reasoning, [("read_brain", {})])


def test_calls_on_both_sides_of_reasoning_run():
    assert parsed(f"{READ}<think>{SUBMIT}</think>{READ}<think>Cut off")[1] == [("read_brain", {})] * 2


@pytest.mark.parametrize("words", ["<think>", "</think>", "<think>a</think>"])
def test_reasoning_tags_in_a_value_are_text(words):
    reply = f'{READ}<tool name="search_notes"><words>{words}</words></tool>{READ}'
    assert parsed(reply)[1] == [("read_brain", {}), ("search_notes", {"words": words}), ("read_brain", {})]


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (" \n", "empty"),
        ('<tool name="write_brain"><source>def mo', "</source>"),
        ('<tool name="note"><text>a</text>', "</tool>"),
        ('<tool name="note">loose words</tool>', "<hypothesis>.*Line 1.*loose words"),
        (f"{READ}\nThen:\n<tool_call>play</tool_call></tool>", "Line 3.*<tool_call>play"),
        (f"{READ}\n<think>Or\n{SUBMIT}", "never closed.*Line 2.*<think>Or"),
        (f"<think>{SUBMIT}</think> Done.", "inside reasoning"),
        (f"{SUBMIT}</think>", "inside reasoning"),
        (f"<think>a</think>{SUBMIT}</think>{READ}", "no opening tag"),
        ("<tool note><text>a</text></tool>", 'name="NAME"'),
        ('<tool name="play"/>' * 101, "more than 100"),
    ],
)
def test_a_broken_reply_is_refused_whole(reply, complaint):
    with pytest.raises(BadInput, match=complaint):
        parsed(reply)
