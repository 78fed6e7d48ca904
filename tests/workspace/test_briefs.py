from decimal import Decimal
from pathlib import Path

import pytest

from harness import shipped
from harness.errors import BadInput
from harness.workflow.plan import Request, make_plan
from harness.workspace.brief import Brief, Guardrails, read_brief
from tests.scripts import write_brief

CLEAN = (shipped.BRIEFS / "constrained.md").read_text()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n"),
        "\n\n" + CLEAN.rstrip(),
        CLEAN.replace("\n  ", "\n\t"),
        CLEAN.replace("budget_usd: 5", "budget_usd: $5.00").replace("[planner]", "planner"),
    ],
)
def test_a_brief_as_people_save_it_reads_as_the_clean_one(tmp_path, saved):
    (tmp_path / "b.md").write_bytes(saved.encode())
    assert read_brief(tmp_path / "b.md") == read_brief(shipped.BRIEFS / "constrained.md")


def test_every_key_is_optional(tmp_path):
    (tmp_path / "b.md").write_text("Just win.")
    brief = read_brief(tmp_path / "b.md")
    assert (brief.arena, brief.budget_usd, brief.goal) == ("soccer", Decimal(5), "Just win.")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("guardrails:\n  max_line: 100", "unknown key `guardrails.max_line`. Did you mean `max_lines`?"),
        ("max_lines: 100", "It belongs under `guardrails`."),
        ("guardrails:\n  cycles: 3", "It belongs at the top level"),
        ("budget_usd: -1", "`budget_usd` is -1. It should be greater than 0."),
        ("budget_usd: .nan", "`budget_usd`"),
        ("cycles: yes", "`cycles` is 'yes'. It should be a plain number"),
        ("cycles: true", "`cycles` is True. It should be a plain number"),
        ("cycles: 0x10", "`cycles` is '0x10'. It should be a plain number"),
        ("max_minutes: 1:30", "`max_minutes` is '1:30'. It should be a plain number"),
        ("budget_usd: 1,500", "`budget_usd` is '1,500'. It should be a plain number"),
        ("max_gate_games: 10.000", "`max_gate_games` is '10.000'. It should be a whole number"),
        ("start_from: 2048", "Put it in quotes"),
        ("cycles: 2\ncycles: 3", "line 4: `cycles` is set twice"),
        ("guardrails: {lookahead: some}", "'none', 'step' or 'full'"),
        ("rivals: [timid", "line 4"),
        ("rivals: &a [timid]\nrole: *a", "aliases"),
        ("rivals: [timmid]", "`rivals`: There is no brain `timmid` in sticks. Did you mean `timid`?"),
        ("rivals: [grabber]", "is a yardstick"),
        ("start_from: grabber", "is sealed"),
        ("start_from: expert", "is sealed"),
        ("role: keeper", "no role `keeper`"),
        ("guardrails: {allow_imports: [harness]}", "cannot be granted"),
        ("guardrails: {allow_imports: [no_such_library]}", "not installed"),
    ],
)
def test_a_bad_brief_names_the_file_the_key_and_the_fix(workspace, tmp_path, keys, complaint):
    path = write_brief(tmp_path, keys)
    with pytest.raises(BadInput) as refusal:
        make_plan(workspace, Request(path, "relay"))
    assert str(refusal.value).startswith(f"{path}: ") and complaint in str(refusal.value)
    assert not workspace.store.lines()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("---\ncycles: 1\nWin.", "never ends"),
        ("---\ncycles: 1\n---\n", "no goal"),
        ("# Title\n---\nbudget_usd: 1\n---\nWin.", "`budget_usd` is outside the front matter"),
        ("---\ncycles:1\n---\nWin.", "a space after the colon"),
        ("+++\nbudget_usd = 1\n+++\nWin.", "TOML.*two lines of `---`"),
        ("---\nbudget_usd = 1\n---\nWin.", "`key: value`"),
        ("---\n- budget_usd: 1\n---\nWin.", "`key: value`"),
        ("x" * 200_000, "over the limit"),
    ],
)
def test_settings_are_never_silently_lost(tmp_path, text, complaint):
    (tmp_path / "b.md").write_text(text)
    with pytest.raises(BadInput, match=complaint):
        read_brief(tmp_path / "b.md")


@pytest.mark.parametrize(
    "recipe",
    [
        "Use a WINNING_PERIOD.",
        "Leave a pile that is a multiple of four.",
        "```python\nreturn 2\n```",
    ],
)
def test_no_recipe_quotes_the_passage(workspace, tmp_path, recipe):
    path = write_brief(tmp_path, "guardrails: {no_recipe: true}", f"Better play exists.\n\n{recipe}")
    with pytest.raises(BadInput, match="no_recipe") as refusal:
        make_plan(workspace, Request(path, "relay"))
    assert recipe[:15] in str(refusal.value) and "Better play" not in str(refusal.value)


def test_an_edited_brief_with_no_model_is_told_how_to_name_one(workspace, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not consent")
    monkeypatch.chdir(workspace.root)
    Path("briefs").mkdir()
    Path("briefs/open.md").write_text((shipped.BRIEFS / "open.md").read_text() + "\nAnd be kind.")
    with pytest.raises(BadInput, match="--model anthropic:ID"):
        make_plan(workspace, Request(Path("briefs/open.md")))


def test_the_shipped_briefs_differ_only_in_their_rules():
    free, held = (read_brief(shipped.BRIEFS / f"{name}.md").model_dump() for name in ("open", "constrained"))
    assert {key for key in free if free[key] != held[key]} == {"goal", "guardrails"}
    assert dict(free["guardrails"], max_step=12, max_lines=100) == held["guardrails"]


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("cycles", "010", 10),
        ("cycles", "08", 8),
        ("budget_usd", "010", 10),
        ("budget_usd", "1.000", 1),
        ("smallest_gain", "5e-2", 0.05),
        ("smallest_gain", ".5", 0.5),
        ("max_gate_games", "1e3", 1000),
        ("max_gate_games", "1,000", 1000),
        ("max_gate_games", "1_000", 1000),
        ("rivals", "[no, on, 007, 2026-01-02]", ("no", "on", "007", "2026-01-02")),
        ("role", "off", "off"),
        ("guardrails", "{no_recipe: yes, one_shot: off, max_step: ~}", Guardrails(no_recipe=True)),
    ],
)
def test_a_value_means_what_it_looks_like(tmp_path, key, written, value):
    assert getattr(read_brief(write_brief(tmp_path, f"{key}: {written}")), key) == value


@pytest.mark.parametrize(
    ("prose", "key"),
    [
        ("- budget_usd: 1\n- max_lines: 20", "budget_usd"),
        ("* max_lines: 20 (keep it short)", "max_lines"),
        ("1. cycles: 3", "cycles"),
        ("- [x] no_recipe: yes", "no_recipe"),
        ("> **Cycles:** 3.", "cycles"),
        ("## __cycles__: 3  # a short run", "cycles"),
        ("`cycles`: `3`", "cycles"),
        ("Keep to `cycles: 3`, please.", "cycles"),
        ("Keep to max_lines=20, please.", "max_lines"),
        ("Max lines: 20", "max_lines"),
        ("max-lines 20", "max_lines"),
        ("Budget: $2", "budget_usd"),
        ("- budget_usd: 0,50", "budget_usd"),
        ("- Rivals: wall, chaser", "rivals"),
        ("- rivals:\n  - wall", "rivals"),
        ("- start_from: planner", "start_from"),
        ("- plateau: stop", "plateau"),
        ("- guardrails.lookahead: none", "lookahead"),
        ("- plateau:\n  - then: stop", "then"),
        ("plateau.after = 2", "after"),
        ("| Key | Value | Why |\n|---|---|---|\n| `cycles` | 3 | It is enough |", "cycles"),
        ("| cycles | max_turns |\n|:--|--:|\n| 3 | 5 |", "cycles"),
        ("| max_turns | Why |\n|---|---|\n| 5 | It is enough |", "max_turns"),
        ("| max_turns | 5 |\n|---|---|\n| cycles | 10 |", "max_turns"),
        ('```toml\nrivals = ["wall"]\n```', "rivals"),
        ("```python\nbudget_usd = 1\n```", "budget_usd"),
        ('{"cycles": 3, "role": "a"}', "cycles"),
        ('{\n  "rivals": [\n    "wall"\n  ]\n}', "rivals"),
        ("<!-- budget_usd: 1 -->", "budget_usd"),
    ],
)
def test_a_setting_in_the_prose_is_refused_with_its_line(tmp_path, prose, key):
    with pytest.raises(BadInput, match=rf"line [5-8]: `{key}` is outside the front matter.*two lines of `---`"):
        read_brief(write_brief(tmp_path, goal=prose))


@pytest.mark.parametrize(
    "prose",
    [
        "Mind the rivals: they are fast.",
        "Mind the rivals: wall, chaser",
        "- rivals: they are fast",
        "- Rivals: fast.",
        "**Role:** you are the last defender",
        "## Guardrails:\n- Be kind",
        "Cycles 1 to 3 are for exploring.\n- Cycles: 2 should be enough to learn the game",
        "- `max_step`: keep each change small",
        "Stay under max_lines, and see how one_shot attempts differ.",
        "| Rivals | Style |\n|---|---|\n| wall | Defends |",
        "```python\ncycles = 3\nrole = view.role\n```",
        "Lookahead: 50",
        "- budget_usd: 2\n- **Rivals:** wall, chaser\n- Cycles: 10",
    ],
)
def test_prose_that_contradicts_no_setting_is_the_goal(tmp_path, prose):
    assert read_brief(write_brief(tmp_path, "budget_usd: 2\nrivals: [wall, chaser]", prose)).goal == prose


def test_a_stored_brief_opens_whatever_its_prose():
    stored = Brief(goal="- budget_usd: 1", cycles=8)
    assert Brief.model_validate_json(stored.model_dump_json()) == stored
