from decimal import Decimal
from pathlib import Path

import pytest

from harness import shipped
from harness.brief import read_brief
from harness.errors import BadInput
from harness.workflow.plan import Request, make_plan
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
        ("cycles: yes", "`cycles` is True. It should be a number."),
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
