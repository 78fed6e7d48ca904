"""A broken guardrail is stored as data, so that the words which the author is told are free to change."""

import itertools
import re
import shutil

import pytest

from harness import prompts, shipped
from harness.web.secrecy import Secrets
from harness.workflow.plateau_report import plateau_report
from tests.scripts import Script, run, submitting, write_brief

STEPS = "".join(
    f"    total = (total {a} 3 {b} view.pile {c} 5) % 97\n" for a, b, c in itertools.permutations("+-*^|", 3)
)
SECRET = f"def move(view):\n    total = 0\n{STEPS}    return total % 3 + 1\n"


@pytest.fixture
def reworded(tmp_path, monkeypatch):
    phrases = shutil.copytree(shipped.PROMPTS, tmp_path / "prompts") / "phrases.j2"
    text, count = re.subn(r"It is a near copy of a sealed brain|It breaks `.*?`", "No", phrases.read_text())
    assert count >= 3
    phrases.write_text(text)
    monkeypatch.setattr(shipped, "PROMPTS", phrases.parent)
    prompts._environment.cache_clear()
    yield
    prompts._environment.cache_clear()


def test_a_near_copy_is_kept_out_of_pages_whatever_its_verdict_says(workspace, executor, tmp_path, reworded):
    (tmp_path / "secret.py").write_text(SECRET)
    brief = write_brief(tmp_path, "guardrails: {sealed: [secret.py]}")
    run(workspace, executor, brief, Script(submitting(SECRET.replace("total", "sum_so_far"))))
    version = workspace.store.version("line", 2)
    assert (version.verdict.reason, version.verdict.breaches) == ("No.", ("near_copy",))
    assert Secrets(workspace.store.sealed_brains()).covers(version, "")


def test_a_plateau_counts_refusals_whatever_they_say(workspace, executor, tmp_path, reworded):
    brief = write_brief(tmp_path, "guardrails: {max_step: 2}")
    run(workspace, executor, brief, Script(submitting(SECRET)))
    assert "max_step" not in workspace.store.version("line", 2).verdict.reason
    assert plateau_report(workspace.store, "line").refusals == {"max_step": 2}  # the draft's, and the gate's
