"""A workspace with markup wherever a model or a user can write."""

from harness.arenas.registry import house_brains
from harness.author.steering import steer
from harness.evaluation.league.runner import LeagueRunner
from harness.models.conversation import ToolCall, Turn
from harness.workflow.study.design import StudyRequest, design_study
from harness.workflow.study.findings import compare
from harness.workflow.study.groups import Groups
from harness.workflow.study.runner import run_study
from harness.workspace.folder import Workspace
from tests.scripts import STICKS, Script, call, run, write_brief
from tests.workflow.study.authors import author, brain

MARKUP = (
    "\"'></title></pre></script><script>alert(1)</script><img class=planted src=x onerror=alert(2)> "
    "![a](https://pictures.invalid/a.png) [b](javascript:alert(3)) {{ 7*7 }} \x1b[31m \u202e"
)
FILE_NAME = "<img class=planted src=x onerror=alert(4)>"
KEYS = "max_gate_games: 400\nplateau: {after: 1}\n"


def proposal(skill):
    said = dict.fromkeys(("saw", "changed", "predicts", "without_limits"), MARKUP)
    source = f"# {MARKUP.encode('ascii', 'ignore').decode()}\n{brain(skill)}"
    return [call("write_brain", source=source), call("submit", **said, cites=["m1"], gain=0.3)]


def build(folder, executor):
    (folder / f"{FILE_NAME}.py").write_text(brain(0.3))
    keys = f"{KEYS}rivals: [timid, expert, '{FILE_NAME}.py']"
    brief = write_brief(folder, keys, f"Win. {MARKUP}")
    odd = Turn(text=MARKUP, calls=(ToolCall(id="a", name=MARKUP, arguments={MARKUP: [MARKUP]}),))
    notes = [call("note", hypothesis=MARKUP, evidence=MARKUP), call("note", hypothesis="Fours matter.", kind="lesson")]
    sealed = [call("note", hypothesis="A guess.", evidence=house_brains(STICKS)["expert"].source)]
    with Workspace.open(folder) as workspace:
        run(workspace, executor, brief, Script(odd, notes, sealed, proposal(0.6), proposal(0.1)), cycles=2)
        steer(workspace, "line", MARKUP)
        run(workspace, executor, write_brief(folder, keys, f"Win more. {MARKUP}"), Script(proposal(1)), cycles=3)
        files = [write_brief(folder, KEYS, MARKUP + name, name=name) for name in (FILE_NAME, "plain")]
        design = design_study(workspace, StudyRequest(files, model="scripted", repeats=1, cycles=1, seed=1))
        run_study(workspace, design, executor, author=lambda line: author([0.9 if "arm1" in line else 0.5]))
        compare(runner := LeagueRunner(workspace, executor), Groups.of(design.study))
        list(runner.rounds(STICKS, 3))
    return folder
