"""The † mark follows from the ledger's calls and a line's ancestors."""

import pytest

from harness.arenas import showcase
from harness.history import read_history
from harness.matches.match import Player
from harness.workflow.plan import create_line
from harness.workspace.brief import read_brief
from harness.workspace.lineage_cost import Lineages
from harness.workspace.records import RELAY, Entrant, Line, Training
from tests.scripts import PERFECT, Script, call, claim, run, submitting, write_brief


def test_a_draft_from_the_relay_keeps_its_mark_when_an_api_model_submits_it(workspace, executor, brief, tmp_path):
    outsider = Script([call("write_brain", source=PERFECT)], KeyboardInterrupt())
    outsider.name = RELAY
    with pytest.raises(KeyboardInterrupt):
        run(workspace, executor, brief, outsider)
    run(workspace, executor, brief, Script([call("submit", **claim())]))
    run(workspace, executor, write_brief(tmp_path, name="inside"), Script(submitting(PERFECT)))
    history = read_history(workspace, "line")
    assert (history.author, history.accepted) == ("scripted", 1)
    assert history.outside_author and history.incumbent.outside_author
    assert not read_history(workspace, "inside").outside_author


def test_a_learner_taught_by_the_showcase_is_marked_and_so_is_its_own_pupil(workspace, tmp_path):
    brief, starter = read_brief(write_brief(tmp_path, arena="soccer")), Player("starter", showcase.brain())
    for name, teacher in {"pupil": showcase.NAME, "second": "pupil/v001", "plain": "wall"}.items():
        training = Training(method="ppo", options={}, teacher=Entrant(name=teacher, role="team", brain="0"))
        create_line(workspace, Line(name=name, arena="soccer", role="team", seed=1, training=training), brief, starter)
    lineages = Lineages(workspace)
    assert [lineages.has_outside_author(f"{name}/v001") for name in ("pupil", "second", "plain")] == [True, True, False]
