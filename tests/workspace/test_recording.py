import itertools

import pytest

from harness import shipped
from harness.errors import BadInput
from harness.evaluation.guardrails import read_source
from harness.evaluation.league.scorecards import scorecards_of
from harness.evaluation.league.store import LeagueStore
from harness.history import history
from harness.run.progress import Watcher
from harness.workflow.plan import Request, make_plan
from harness.workspace.folder import Workspace
from harness.workspace.recording import read_recording, record_line, save_recording
from tests.scripts import ALWAYS_TWO, PERFECT, Script, call, run, submitting, write_brief


class Listener(Watcher):
    def __init__(self):
        self.tools = []

    def tool(self, call, result, recorded):
        self.tools.append((call.name, result.text, recorded))


@pytest.fixture(scope="module")
def original(tmp_path_factory, executor):
    folder, listener = tmp_path_factory.mktemp("original"), Listener()
    with Workspace.open(folder) as workspace:
        author = Script([call("note", hypothesis="Kept.")], submitting(PERFECT), submitting(ALWAYS_TWO))
        run(workspace, executor, write_brief(folder), author, listener, cycles=2, seed=77)
        save_recording(record_line(workspace, "line"), folder / "run.json")
        return folder / "run.json", history(workspace, "line"), listener


def replay(workspace, executor, brief, original, watcher=None):
    run(workspace, executor, brief, watcher=watcher, model=f"replay:{original[0]}", cycles=None)


def test_a_replay_reaches_the_same_verdicts_and_buys_no_tokens(workspace, executor, tmp_path, original):
    _, standings, heard = original
    listener = Listener()
    replay(workspace, executor, write_brief(tmp_path), original, listener)
    for then, now in zip(standings, history(workspace, "demo-line"), strict=True):
        verdicts = [each.version.verdict.model_dump(exclude={"think_us"}) for each in (now, then)]
        assert now.version.brain == then.version.brain and verdicts[0] == verdicts[1]
        assert now.yardsticks == then.yardsticks
    assert listener.tools == [(name, text, True) for name, text, _ in heard.tools]
    assert [note.text for note in workspace.store.notes("demo-line")] == ["Kept."]
    bill = workspace.book.totals()
    assert bill.tokens_usd == 0 < bill.cpu_usd
    assert workspace.store.line("demo-line").replay.tokens_usd == standings[-1].lineage.tokens_usd


def test_guardrails_run_live_and_a_departure_is_reported(workspace, executor, tmp_path, original):
    replay(workspace, executor, write_brief(tmp_path), original)
    replay(workspace, executor, write_brief(tmp_path, "guardrails: {max_lines: 1}"), original)
    assert not workspace.store.version("demo-line", 2).departs_from_recording
    assert workspace.store.version("demo-line-2", 2).departs_from_recording


def test_a_live_model_never_continues_a_replay(workspace, executor, tmp_path):
    with pytest.raises(BadInput, match="are replays"):
        run(workspace, executor, write_brief(tmp_path), Script(), line="demo-line")


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: text[:500], "not all of one"),
        (lambda text: text.replace('"format": 2', '"format": 99'), "newer release"),
        (lambda text: text.replace('"seed"', '"sead"'), "`seed` is missing"),
    ],
)
def test_a_damaged_recording_is_refused(tmp_path, original, damage, complaint):
    (tmp_path / "bad.json").write_text(damage(original[0].read_text()))
    with pytest.raises(BadInput, match=complaint):
        read_recording(tmp_path / "bad.json")


@pytest.mark.parametrize("name", shipped.RECORDED_BRIEFS)
def test_each_shipped_brief_has_a_recording_whose_sources_still_pass_its_guardrails(workspace, name):
    plan = make_plan(workspace, Request(shipped.BRIEFS / f"{name}.md"))
    brains = [cycle.brain for cycle in plan.author.recording.cycles if cycle.outcome == "accepted"]
    assert plan.author.is_as_recorded and brains
    for parent, brain in itertools.pairwise([plan.starter.brain, *brains]):
        assert read_source(brain, parent, plan.brief.guardrails, plan.matchup).breaches == ()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["territory", "passrush"])
def test_a_shipped_line_in_another_arena_replays_and_beats_its_starter_held_out(workspace, executor, name):
    run(workspace, executor, shipped.BRIEFS / f"{name}.md", seed=None)
    start, best = (card.held_out for card in scorecards_of(LeagueStore(workspace, name), f"demo-{name}"))
    assert best.low > start.high


@pytest.mark.slow
def test_the_shipped_tackle_replays_with_its_challengers_and_ends_above_its_starter_held_out(workspace, executor):
    run(workspace, executor, shipped.BRIEFS / "passrush-tackle.md", seed=None, cycles=None)
    versions = workspace.store.versions("demo-passrush-tackle")[1:]
    assert [each.verdict.outcome for each in versions] == [each.recorded_outcome for each in versions]
    assert sum(each.accepted for each in versions) == sum(each.challenge is not None for each in versions) == 3
    start, *_, best = scorecards_of(LeagueStore(workspace, "passrush"), "demo-passrush-tackle")
    assert best.held_out.low > start.held_out.high
