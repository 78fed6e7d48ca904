import pytest

from harness.arenas import showcase
from harness.errors import BadInput
from harness.evaluation.guardrails import read_source
from harness.matches.match import Match
from harness.workflow.plan import Request, make_plan
from harness.workspace.players import find_pairing
from harness.workspace.recording import read_recording
from tests.scripts import write_brief

RECORDING = showcase.FOLDER / "recording.json"


def test_the_showcase_is_its_recordings_brain_at_its_recordings_cost():
    recording, pairing = read_recording(RECORDING), find_pairing("showcase", "daa")
    assert pairing.player.brain == recording.cycles[-1].brain
    assert showcase.lineage().tokens_usd == pytest.approx(recording.tokens_usd) and showcase.lineage().total_usd < 5


@pytest.mark.slow
def test_the_showcase_still_doubles_the_record(executor):
    pairing = find_pairing("showcase", "daa")
    [result] = executor.play([Match("soccer", pairing.player, pairing.opponent, 1, 0)])
    assert result.scores[0] > 35


def test_the_showcase_is_sealed_from_authors_but_its_recording_replays(workspace, tmp_path):
    def plan(keys, model="relay"):
        return make_plan(workspace, Request(write_brief(tmp_path, keys, arena="soccer"), model))

    live, replay = plan("rivals: showcase"), plan("", f"replay:{RECORDING}")
    assert live.matchup.is_sealed(live.matchup.rivals[0])
    breaches = [
        read_source(showcase.brain(), p.starter.brain, p.brief.guardrails, p.matchup).breaches for p in (live, replay)
    ]
    assert [[breach.rule for breach in each] for each in breaches] == [["near_copy"], []]
    with pytest.raises(BadInput, match="is sealed"):
        plan("start_from: showcase")
