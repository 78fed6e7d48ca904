import json
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from harness import shipped
from harness.author.relay.mailbox import find_mailbox, next_request
from harness.errors import BadInput
from harness.evaluation.league.runner import LeagueRunner
from harness.evaluation.league.store import LeagueStore
from harness.history import history
from harness.models.model import ModelError
from harness.models.naming import open_model
from harness.workflow.study.design import StudyRequest, design_study
from harness.workflow.study.findings import compare
from harness.workflow.study.groups import Groups, find_groups
from harness.workflow.study.runner import run_study
from harness.workspace.folder import Workspace
from harness.workspace.lineage_cost import Lineages
from harness.workspace.recording import record_line, save_recording
from tests.scripts import CROWD, HARNESS, STICKS, Script, cli, run, write_brief
from tests.workflow.study.authors import author, brain

KEYS = "max_gate_games: 800\nrivals: [timid, erratic]\n"
SKILLS = {"dull": [(0.0001,), (0.0002,), (0.0003,)], "keen": [(0.9, 0.1), (0.99, 0.1), (0.98, 0.1)]}


def briefs(folder, keys=KEYS, arena=STICKS):
    return [write_brief(folder, f"{keys}cycles: {len(SKILLS[name][0])}", f"Be {name}.", arena, name) for name in SKILLS]


def author_of(line):
    _, arm, number = line.split("-")
    return author(SKILLS[arm][int(number) - 1])


def study(workspace, executor, files, authors=author_of, parallel=None, **request):
    design = design_study(workspace, StudyRequest(files, **{"model": "scripted", "seed": 1} | request))
    run_study(workspace, design, executor, parallel=parallel, author=authors)
    return compare(LeagueRunner(workspace, executor), Groups.of(design.study), 256, [0.6, 5])


@pytest.fixture(scope="module")
def planted(tmp_path_factory, executor):
    folder, authors = tmp_path_factory.mktemp("planted"), {}
    with Workspace.open(folder) as workspace:
        found = study(workspace, executor, briefs(folder), lambda line: authors.setdefault(line, author_of(line)))
        yield workspace, found, authors


shares_a_study = pytest.mark.xdist_group("planted")


@shares_a_study
def test_a_study_finds_a_planted_difference(planted):
    workspace, found, _ = planted
    [contrast], (dull, keen) = found.contrasts, found.arms
    assert found.is_claimed(contrast) and found.conclusion(contrast) == "`keen` is better."
    assert (dull.accepted, dull.cycles, keen.accepted, keen.cycles) == (0, 3, 3, 6)
    assert keen.by_cycles[0].mean == dull.final.mean < keen.by_cycles[1].mean
    assert keen.by_dollars[0] == keen.by_cycles[0] and keen.by_dollars[max(keen.by_dollars)] == keen.final
    assert [(each.lines, each.median_usd) for each in dull.reaches] == [(0, None), (0, None)]
    costs = Lineages(workspace)
    firsts = sorted(costs.cost(f"{line.name}/v002").total_usd for line in keen.lines)
    assert (keen.reaches[0].lines, keen.reaches[0].median_usd) == (3, firsts[1])
    assert found.cross_play["keen"]["dull"].low > found.cross_play["dull"]["keen"].high


@shares_a_study
def test_lines_see_nothing_of_one_another_and_the_arms_take_turns(planted):
    workspace, found, authors = planted
    assert list(workspace.store.lines()) == [f"study1-{arm}-{n}" for n in (1, 2, 3) for arm in SKILLS]
    assert len({line.seed for line in workspace.store.lines().values()}) == 6
    assert not LeagueStore(workspace, STICKS).rounds()
    for line, script in authors.items():
        sent = "".join(each.model_dump_json() for each in script.heard)
        others = [skill for name in authors if name != line for skill in author_of(name).turns[0][0][1].values()]
        assert not any(json.dumps(source.strip())[1:-1] in sent for source in others) and "grabber" not in sent
        assert workspace.book.totals(line).overhead_usd == 0 < workspace.book.totals(line).cpu_usd
    assert workspace.book.spent_usd("(study1)") > 0 and found.opponents == ["grabber"]


@shares_a_study
def test_the_command_reports_a_study_again_and_any_lines_after_the_fact(planted):
    workspace, found, _ = planted
    before = workspace.book.totals().calls
    again = json.loads(cli(workspace.root, "compare", "study1", "--json").stdout)
    assert again["contrasts"][0]["ci95"] == list(found.contrasts[0].difference.interval)
    assert again["differences"] == {"cycles": [[1], [2]], "goal": [["Be dull."], ["Be keen."]]}
    assert [point["cycle"] for point in again["arms"][1]["lines"][0]["points"]] == [0, 1, 2]
    assert "study1-keen-* is better" in cli(workspace.root, "compare", "study1-dull-*", "study1-keen-*").stdout.replace(
        "`", ""
    )
    single = cli(workspace.root, "compare", "study1-dull-1", "study1-keen-1").stdout
    assert "no conclusion about the arms follows" in single and "chosen after the fact" in single
    assert workspace.book.totals().calls == before and cli(workspace.root, "ledger", "audit").returncode == 0


@shares_a_study
def test_recorded_lines_replay_as_a_study_at_their_recorded_cost(planted, workspace, executor, tmp_path, monkeypatch):
    original, then, _ = planted
    for line in original.store.lines():
        save_recording(record_line(original, line), tmp_path / "study" / f"{line.removeprefix('study1-')}.json")
    for name, value in {"BRIEFS": tmp_path, "RECORDINGS": tmp_path, "RECORDED_BRIEFS": tuple(SKILLS)}.items():
        monkeypatch.setattr(shipped, name, value)
    for live_gates in (False, True):
        now = study(workspace, executor, briefs(tmp_path), None, model=None, live_gates=live_gates)
        assert [(line.usd, line.accepted) for line in now.lines] == [(line.usd, line.accepted) for line in then.lines]
        assert now.contrasts == then.contrasts and now.arms[1].reaches == then.arms[1].reaches
        assert (workspace.book.spent_usd(now.lines[-1].name) > 0) == live_gates
    assert workspace.book.totals().calls == 0
    with pytest.raises(BadInput, match="3 lines were recorded"):
        design_study(workspace, StudyRequest(briefs(tmp_path), repeats=5))
    with pytest.raises(BadInput, match="cannot count twice"):
        find_groups(workspace, ["demo-study1-keen-1", "demo-study2-keen-1"])


def test_a_failed_line_counts_and_the_same_command_resumes_it_alone(workspace, executor, tmp_path):
    def unlucky(line):
        return Script(ModelError("The key was refused.")) if line == "study1-keen-1" else author_of(line)

    found = study(workspace, executor, briefs(tmp_path), unlucky, repeats=1, budget_usd=Decimal("0.5"))
    dull, keen = found.lines
    assert (keen.ending.kind, keen.ending.reason, keen.final.score) == (
        "failed",
        "The key was refused.",
        dull.final.score,
    )
    assert all(
        each in found.conclusion(found.contrasts[0]) for each in ("never finished", "1 of the 1 lines of `keen`")
    )
    design = design_study(workspace, StudyRequest(briefs(tmp_path)[::-1], model="scripted"))
    assert design.study.name == "study1" and design.most_usd == 1 - design.spent_usd
    found = study(workspace, executor, briefs(tmp_path), lambda line: author_of(line) if "keen" in line else Script())
    assert [(line.ending.kind, line.accepted) for line in found.lines] == [("finished", 0), ("finished", 1)]
    assert "With one line in an arm, no conclusion" in found.conclusion(found.contrasts[0])


def test_lines_run_at_once_and_none_passes_its_budget(workspace, executor, tmp_path):
    both = threading.Barrier(2, timeout=60)

    def meeting(line):
        script = author([0.0] * 50)
        answer = script.answer

        def answer_once_both_have_asked(*question):
            if not script.heard:
                both.wait()
            return answer(*question)

        script.answer = answer_once_both_have_asked
        return script

    found = study(workspace, executor, briefs(tmp_path), meeting, repeats=1, cycles=50, budget_usd=Decimal("0.1"))
    for line in found.lines:
        assert line.ending.kind == "stopped" and Decimal("0.02") < line.usd <= Decimal("0.1")


@pytest.mark.slow
def test_a_killed_study_resumes_without_asking_anything_twice(tmp_path):
    def start():
        words = "compare", *briefs(tmp_path), "--model", "relay", "--repeats", 1, "--cycles", 1, "--json"
        return subprocess.Popen([HARNESS, *map(str, words)], cwd=tmp_path, stdout=subprocess.PIPE, text=True)

    def answer(line):
        assert next_request(tmp_path, line, 120)
        submit = "".join(f"<{key}>m1</{key}>" for key in ("saw", "changed", "predicts", "cites"))
        with Workspace.open(tmp_path) as workspace:
            find_mailbox(workspace, line).reply(
                f'<tool name="write_brain"><source>{brain(1)}</source></tool><tool name="submit">{submit}</tool>'
            )

    first = start()
    answer("study1-keen-1")
    assert next_request(tmp_path, "study1-dull-1", 120)
    first.send_signal(signal.SIGINT)
    assert first.wait(60) == 130
    early = json.loads(cli(tmp_path, "compare", "study1", "--json").stdout)
    assert "unfinished" in early["contrasts"][0]["conclusion"]
    second = start()
    assert json.loads(cli(tmp_path, "relay", "next", "--line", "study1-dull-1", "--json").stdout)
    second.kill()
    second.wait()
    third = start()
    while not next_request(tmp_path, "study1-dull-1", 120):
        assert third.poll() is None
    answer("study1-dull-1")
    found = json.loads(third.communicate(timeout=200)[0])
    assert [arm["accepted"] for arm in found["arms"]] == [1, 1] and found["contrasts"][0]["difference"] == 0
    assert json.loads(cli(tmp_path, "ledger", "show", "--json").stdout)["calls"] == 2


def test_a_dry_run_prints_every_difference_and_the_most_and_stores_nothing(tmp_path):
    words = "compare", "briefs/constrained.md", "briefs/open.md", "--repeats", 5, "--budget", 5, "--model", "relay"
    shown = cli(tmp_path, *words, "--dry-run").stdout
    assert all(each in shown for each in ("max_step", "max_lines", "one small, explained", "strongest team", "$50.43"))
    assert "max_think_us" not in shown and not list(tmp_path.iterdir())


def test_vary_makes_an_arm_for_each_combination(workspace, tmp_path):
    vary = ["guardrails.max_step=5, 20,null", "model=anthropic:a,relay"]
    design = design_study(workspace, StudyRequest([write_brief(tmp_path)], vary, repeats=2))
    assert design.differences == {
        "model": ["anthropic:a", "relay"] * 3,
        "guardrails.max_step": [5, 5, 20, 20, None, None],
    }
    assert len(design.plans) == 12 and design.most_usd == 60


@pytest.mark.parametrize(
    ("keys", "request_", "complaint"),
    [
        ("budget_usd: 1", {}, "differ in `budget_usd`"),
        ("start_from: erratic", {}, "differ in `start_from`"),
        ("yardsticks: []", {}, "differ in `yardsticks`"),
        ("", {"model": None}, "no lines to replay"),
        ("", {"model": "replay:x.json"}, "its own author"),
        ("", {"vary": ["max_step=1,2"]}, "Did you mean `guardrails.max_step`"),
        ("", {"vary": ["cycles=1"]}, "two values"),
        ("", {"vary": ["cycles=1,0"]}, "`cycles` is 0"),
        ("", {"vary": ["cycles=1,2"], "cycles": 3}, "would override"),
        ("", {"vary": ["cycles=1,[2"]}, "--vary cycles"),
        ("", {"vary": ["cycles=" + ",".join("123456789")]}, "this has 18"),
        ("", {"vary": ["model=relay,compatible:x"], "price": "0"}, "every arm's model"),
        ("", {"repeats": 10**9}, "at most 400 lines"),
        ("", {"name": "../x"}, "cannot name a study"),
    ],
)
def test_an_unfair_or_mistyped_study_is_refused(workspace, tmp_path, keys, request_, complaint):
    files = [write_brief(tmp_path, name="a"), write_brief(tmp_path, keys, name="b")]
    with pytest.raises(BadInput, match=complaint):
        design_study(workspace, StudyRequest(files, **{"model": "relay"} | request_))


def test_a_model_that_cannot_be_used_stops_the_study_before_any_line(workspace, executor, tmp_path):
    design = design_study(workspace, StudyRequest([write_brief(tmp_path)], ["model=relay,anthropic:claude-opus-5-6"]))
    with pytest.raises(BadInput, match="ANTHROPIC_API_KEY"):
        run_study(workspace, design, executor)
    assert not workspace.store.lines()


def test_with_no_yardstick_and_unequal_seats_it_says_so(workspace, executor, tmp_path):
    files = briefs(tmp_path, "yardsticks: []\nmax_gate_games: 32\n", CROWD)
    found = study(workspace, executor, files, repeats=1, cycles=1)
    assert not found.is_held_out and found.opponents == ["erratic", "expert"] and not found.cross_play
    assert "NOT held out" in cli(tmp_path, "compare", "study1").stdout


def test_lines_that_are_not_independent_are_refused(workspace, executor, tmp_path):
    run(workspace, executor, write_brief(tmp_path, KEYS), author([0]))
    run(workspace, executor, write_brief(tmp_path, f"{KEYS}start_from: line", name="heir"), author([0]), seed=2)
    for words, complaint in (
        (["line", "heir"], "not independent"),
        (["line", "li*"], "twice"),
        (["line", "air"], "no line `air`"),
    ):
        with pytest.raises(BadInput, match=complaint):
            find_groups(workspace, words)


def test_a_study_that_could_not_be_scored_is_refused_before_it_runs(workspace, tmp_path):
    with pytest.raises(BadInput, match="no rival in common"):
        design_study(
            workspace, StudyRequest([write_brief(tmp_path, "yardsticks: []")], ["rivals=timid,erratic"], "relay")
        )


def test_after_the_fact_the_limits_are_the_lines_own_and_the_costs_have_their_ancestor_in_them(
    workspace, executor, tmp_path
):
    run(workspace, executor, write_brief(tmp_path, KEYS), author([0.5]))
    for name, budget in (("poor", 1), ("rich", 20)):
        brief = write_brief(tmp_path, f"{KEYS}start_from: line", name=name)
        run(workspace, executor, brief, author([0]), budget_usd=Decimal(budget))
    groups = find_groups(workspace, ["poor", "rich"])
    assert groups.differences(workspace.store) == {"budget_usd": [[1], [20]]}
    for line in compare(LeagueRunner(workspace, executor), groups).lines:
        own = workspace.book.totals(line.name, overhead=False).total_usd
        assert line.inherited_usd == Lineages(workspace).cost(workspace.store.incumbent("line").name).total_usd > 0
        assert line.usd == own + line.inherited_usd == history(workspace, line.name)[-1].lineage.total_usd


def test_models_opened_by_many_lines_at_once_all_find_their_key(workspace, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    with ThreadPoolExecutor(6) as pool:
        opened = list(pool.map(lambda _: open_model("anthropic:claude-opus-5-6", workspace.settings), range(6)))
    assert len(opened) == 6
