"""The study that the README shows, replayed as a user would."""

import json

import pytest

from tests.scripts import cli


@pytest.mark.slow
def test_the_shipped_study_replays_with_no_model_and_the_open_line_is_ahead(tmp_path):
    """With the first line of each arm and few games, since all of it takes over six minutes."""
    briefs = "briefs/constrained.md", "briefs/open.md"
    done = cli(tmp_path, "compare", *briefs, "--repeats", 1, "--games", 2, "--seed", 1, "--json")
    assert done.returncode == 0, done.stderr
    study = json.loads(done.stdout)
    constrained, free = study["arms"]
    assert study["replay"] and (constrained["accepted"], free["accepted"]) == (2, 1)
    assert free["score"] > constrained["score"] > constrained["by_cycles"][0]["score"]
