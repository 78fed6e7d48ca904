"""The product as a user installs it, in an empty folder outside the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from harness import shipped
from sim.soccer.arena import TEAM
from tests.scripts import STICKS


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Built from a checkout that holds a user's output. The libraries are borrowed, so nothing is downloaded."""
    folder = tmp_path_factory.mktemp("installed")
    checkout = shutil.copytree(shipped.ROOT, folder / "checkout", ignore=shutil.ignore_patterns(".*", "tests"))
    for name in ("briefs/mine.md", "brains/generated/mine/v001.py", "recordings/mine.json", "notebooks_llm/mine.md"):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text("mine")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, checkout], check=True)
    [wheel] = folder.glob("*.whl")
    venv.create(folder / "venv")
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", wheel], check=True)
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (folder / "empty").mkdir()

    def harness(*words, options=("--json",)):
        command = [folder / "venv/bin/harness", *words, *options]
        output = subprocess.run(command, cwd=folder / "empty", stdout=subprocess.PIPE, check=True).stdout
        return options and json.loads(output)

    return harness, wheel, packages, folder / "empty"


@pytest.mark.slow
def test_the_wheel_replays_a_shipped_recording(installed):
    harness, _, packages, empty = installed
    # One rival, since the games are what takes time.
    (empty / "quick.md").write_text("---\nrivals: chaser\nyardsticks: []\n---\nWin.")
    harness("league", "retire", *(name for name in TEAM.rivals if name != "chaser"), options=())
    recording = packages / "recordings" / shipped.RECORDED_BRIEFS["constrained"]
    run = harness("run", "--brief", "quick.md", "--model", f"replay:{recording}", "--cycles", "1")
    assert run["replay"] and run["bill"]["tokens_usd"] == 0
    assert run["versions"][1]["outcome"] == run["versions"][1]["recorded_outcome"]
    assert (empty / "brains/generated/demo-quick/v002.py").exists()


@pytest.mark.slow
def test_the_wheel_has_what_ships_and_keeps_its_sealed_brains_sealed(installed):
    harness, wheel, packages, empty = installed
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "mine" in name]

    study = harness("compare", "briefs/constrained.md", "briefs/open.md", "--dry-run")
    assert study["replay"] and [len(lines) for lines in study["arms"].values()] == [3, 3]
    assert harness("report", "--no-games")["pages"] >= 3

    sealed = packages / "brains/soccer"
    for target in (
        sealed / "planner.py",
        packages / "brains/generated/showcase/v002.py",
        next(sealed.glob("__pycache__/daa.*")),
    ):
        assert target.is_file()
        (empty / "peek.py").write_text(f"def move(view):\n    open({str(target)!r})\n")
        assert "PermissionError" in harness("play", "peek.py", "timid", "--arena", STICKS)["faults"][0]["detail"]
