import pytest

from harness.author.tools.schemas import TOOLS
from tests.scripts import PERFECT, call

CODE = "def move(view):\n    return 1 if view.pile < 3 else 2"


def read(tool, **arguments):
    return TOOLS[tool].model_validate(arguments)


@pytest.mark.parametrize(
    "sent",
    [
        ["wall", "chaser"],
        [" wall\n", "`chaser`"],
        ["wall, chaser"],
        ['["wall", "chaser"]'],
        '["wall","ch\\u0061ser"]',
        '[\n  "wall",\n  "chaser",\n]',
        '"[\\"wall\\", \\"chaser\\"]"',
        "['wall', 'chaser']",
        "('wall', 'chaser')",
        "[wall, chaser]",
        "wall, chaser,",
        "wall; chaser",
        "“wall”, “chaser”",
        "wall\r\nchaser\r\n",
        "  - wall\n  - chaser",
        "* `wall`\n* `chaser`",
        "1. wall\n2) chaser",
        "<item>wall</item><item>chaser</item>",
        '```json\n["wall", "chaser"]\n```',
        "<![CDATA[wall, chaser]]>",
    ],
)
def test_a_list_is_read_in_any_form(sent):
    assert read("play", opponents=sent).opponents == ("wall", "chaser")


@pytest.mark.parametrize("sent", ["m1 m2", "[m1] [m2]", "[m1][m2]", "[m1], [m2]", ["[m1]", "m2"]])
def test_labels_need_no_commas(sent):
    assert read("note", hypothesis="So.", cites=sent).cites == ("m1", "m2")


def test_a_brain_keeps_its_settings():
    assert read("play", brains="- draft lead=-4 gap=0.5\n- d3").brains == ("draft lead=-4 gap=0.5", "d3")


@pytest.mark.parametrize("nothing", [None, "", " \n", "null"])
@pytest.mark.parametrize("tool", ["play", "tune", "read_brain", "restore_brain"])
def test_null_for_an_optional_argument_is_its_default(tool, nothing):
    assert read(tool, **dict.fromkeys(TOOLS[tool].model_fields, nothing)) == read(tool)


@pytest.mark.parametrize(
    ("tool", "argument", "sent", "value"),
    [
        ("play", "games", "\n  16\n", 16),
        ("play", "games", '"16"', 16),
        ("play", "games", "16.0", 16),
        ("tune", "games", "4,000", 4000),
        ("play", "opponents", "None", ()),
        ("play", "opponents", "[]", ()),
        ("play", "diagnostics", "none", ("none",)),
        ("play", "start", [[1, 2.5]], "[[1, 2.5]]"),
        ("play", "start", "```json\n[[1, 2.5]]\n```", "[[1, 2.5]]"),
        ("read_brain", "name", "\n    incumbent\n  ", "incumbent"),
        ("read_brain", "name", "`d3`", "d3"),
        ("look", "opponent", ["wall"], "wall"),
        ("look", "opponent", '["wall"]', "wall"),
        ("search_notes", "words", ["long", "shots"], "long\nshots"),
        ("search_notes", "words", 150, "150"),
        ("note", "hypothesis", "`lead` beats `gap`", "`lead` beats `gap`"),
        ("note", "hypothesis", "null", "null"),
    ],
)
def test_a_value_is_read_as_it_was_meant(tool, argument, sent, value):
    assert getattr(read(tool, **{argument: sent}), argument) == value


@pytest.mark.parametrize(
    "sent",
    [
        f"```python\n{CODE}\n```",
        f"\n```python \n{CODE}\n```  \n\n",
        f'```python title="brain.py"\n{CODE}\n```',
        f"~~~ py\n{CODE}\n~~~",
        f"````\n{CODE}\n````",
        f"```python\n{CODE}```",
        f"```python\n{CODE}\n```".replace("\n", "\r\n"),
        f"  ```python\n{CODE}\n```".replace("\n", "\n  "),
        f"<![CDATA[{CODE}]]>",
        f"\n  <![CDATA[\n```python\n{CODE}\n```\n  ]]>\n",
        f"\ufeff{CODE}",
        f"    {CODE}".replace("\n", "\n    "),
        CODE.replace("<", "&lt;"),
        CODE.split("\n"),
    ],
)
def test_code_is_unwrapped(sent):
    assert read("write_brain", source=sent).source == read("experiment", code=sent).code == CODE


@pytest.mark.parametrize("code", ['print("&lt;")  # &gt;', '"""\n```python\nx\n```\n"""', "x = a &lt_mask &copy"])
def test_code_that_only_mentions_a_wrapper_is_kept(code):
    assert read("experiment", code=code).code == code


def test_escaped_code_is_unescaped_even_where_it_would_parse():
    assert read("experiment", code="x = a &lt; b\ny = &quot;&#39;&amp;lt;&quot;").code == 'x = a < b\ny = "\'&lt;"'


@pytest.mark.parametrize("passage", ["    return 1", "\n  x \n\n", " ", "null"])
@pytest.mark.parametrize("wrapping", ["{}", "```python \n{}\n```\n", "~~~~\r\n{}\r\n~~~~", "<![CDATA[\n{}\n]]>"])
def test_an_edit_keeps_its_whitespace(passage, wrapping):
    edit = read("edit_brain", old=wrapping.format(passage), new=wrapping.format(passage), check=" False\n")
    assert (edit.old, edit.new, edit.check) == (passage, passage, False)


def test_an_escaped_edit_is_made(use):
    *_, shown = use(
        call("write_brain", source=f'"""&lt;"""\n{CODE}'),
        call("edit_brain", old="pile &lt; 3", new="pile &gt; 3", check=False),
        call("edit_brain", old="else 2", new="else 1 + (view.pile &gt; 1)", check=False),
        call("edit_brain", old='"&lt;"', new='"&amp;"', check=False),
        call(" read_brain\n"),
    )
    assert shown.text == '"""&amp;"""\ndef move(view):\n    return 1 if view.pile > 3 else 1 + (view.pile > 1)\n'


def test_what_cannot_be_read_is_quoted_with_its_cause(use):
    complaints = [
        (call("edit_brain", old="        return max(view.pile % 4, 1)", new=""), "whitespace", "`    return max("),
        (call("edit_brain", old="def move(view):\n    return 9", new=""), "0 times", "`    return 9`"),
        (call("edit_brain", old="view", new=""), "2 times", "lines 1, 2"),
        (call("edit_brain", old="4", new=None), "new:", "valid string"),
        (call("play", games="a few"), "games:", "`a few`"),
        (call("play", rivals="timid"), "rivals:", "brains, opponents, games"),
        (call("play", brains="draft lead=4, gap=1"), "`gap=1`", "a name and then settings"),
        (call("look", opponent="timid, erratic"), "one name", "`timid, erratic`"),
        (call("write_brain", source="x = 1\ndef move(view) pass"), "line 2", "`def move(view) pass`"),
        (call("write_brain", source="def move(view):\n    nonlocal x"), "line 2", "`nonlocal x`"),
        (call("write_brain", source=f"Here it is\n```python\n{CODE}\n```"), "Line 2 has a code fence", "```python"),
        (call("write_brain", source=CODE.replace("\n", "\\n")), "line breaks", "`def move(view):\\n"),
        (call("experiment", code="x = 1\nprint(x x)"), "line 2", "print(x x)"),
    ]
    _, *results = use(call("write_brain", source=PERFECT), *(each[0] for each in complaints))
    for (_, cause, quotation), result in zip(complaints, results, strict=True):
        assert cause in result.text and quotation in result.text


def test_a_brain_can_be_read_by_lines(use):
    _, end, start, beyond = use(
        call("write_brain", source=PERFECT),
        call("read_brain", first_line=2, last_line=50),
        call("read_brain", last_line=1),
        call("read_brain", first_line=3),
    )
    assert end.text == "    return max(view.pile % 4, 1)\n[Lines 2 to 2 of 2.]"
    assert start.text == "def move(view):\n[Lines 1 to 1 of 2.]"
    assert beyond.failed and "has 2 lines" in beyond.text
