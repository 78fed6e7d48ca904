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

    def harness(*words):
        command = [folder / "venv/bin/harness", *words, "--json"]
        return json.loads(subprocess.run(command, cwd=folder / "empty", stdout=subprocess.PIPE, check=True).stdout)

    return harness, wheel, packages, folder / "empty"


def test_the_wheel_replays_a_shipped_brief_and_keeps_its_sealed_brains_sealed(installed):
    harness, wheel, packages, empty = installed
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "mine" in name]

    (empty / "harness.toml").write_text("[league]\ngames_in_a_run = 2\nyardstick_games = 2\n")
    run = harness("run", "--brief", "briefs/constrained.md", "--cycles", "1")
    assert run["replay"] and run["bill"]["tokens_usd"] == 0
    assert run["versions"][1]["outcome"] == run["versions"][1]["recorded_outcome"]
    assert (empty / "brains/generated/demo-constrained/v002.py").exists()

    sealed = packages / "brains/soccer"
    for target in (
        sealed / "planner.py",
        packages / "brains/generated/showcase/v002.py",
        next(sealed.glob("__pycache__/daa.*")),
    ):
        assert target.is_file()
        (empty / "peek.py").write_text(f"def move(view):\n    open({str(target)!r})\n")
        assert "PermissionError" in harness("play", "peek.py", "chaser")["faults"][0]["detail"]
