import base64
import io
import json
import shutil
import statistics
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from harness import shipped
from harness.arenas.palette import COLOURS
from harness.errors import BadInput
from harness.matches.match import Match
from harness.web.playback import video
from harness.web.playback.game import capture
from harness.web.playback.median_game import pick_from_play
from harness.web.player import player_page
from harness.workspace.players import find_pairing
from sim.soccer.rules import TOP_ACCELERATION
from tests.scripts import cli
from tests.web.hostile import FILE_NAME

pytestmark = pytest.mark.xdist_group("web")


@pytest.fixture(scope="module")
def match():
    pairing = find_pairing("wall", "chaser")
    return Match("soccer", replace(pairing.player, name=f"</title></script>{FILE_NAME}"), pairing.opponent, 5, 0)


@pytest.fixture(scope="module")
def playback(match, executor):
    return capture(pick_from_play(match, executor, game=1), executor)  # in which it has the far seat


def test_the_command_saves_the_median_game_and_gives_the_range(match, executor, tmp_path):
    shutil.copy(shipped.BRAINS / "soccer/wall.py", tmp_path / "mine.py")
    found = json.loads(cli(tmp_path, "replay", "mine.py", "chaser", "--games", 5, "--out", "g.html", "--json").stdout)
    scores = list(executor.play([match])[0].scores)
    assert (found["score"], found["range"]) == (statistics.median(scores), [min(scores), max(scores)])
    assert (tmp_path / "g.html").stat().st_size < 1_000_000


def test_both_teams_arrows_point_the_way_that_they_accelerate(playback):
    for track in playback.sketch.tracks[:-1]:
        # They agree exactly, except in a collision or at top speed.
        seen, shown = np.diff(track.points, 2, axis=0), TOP_ACCELERATION * track.pushes[1:-1]
        agrees = np.isclose(seen, shown, atol=1e-6).all(axis=1) & (abs(shown[:, 0]) > 0.1)
        assert agrees.sum() > 100


def test_a_game_of_pure_noise_still_fits_in_a_megabyte(playback):
    rng = np.random.default_rng(0)
    noisy = [
        replace(e, points=rng.uniform(0, 1799, (9000, 2)), pushes=rng.uniform(-1, 1, (9000, 2)))
        for e in playback.sketch.tracks
    ]
    assert len(player_page(replace(playback, sketch=replace(playback.sketch, tracks=noisy)))) < 1_000_000


def test_the_player_shows_the_real_game_and_obeys_its_controls(playback, page, tmp_path):
    def picture():
        return page.evaluate("document.getElementById('pitch').toDataURL()")

    def tick():
        return int(page.locator("#scrub").input_value())

    (tmp_path / "game.html").write_text(player_page(playback))
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator("#play")).to_be_enabled()
    assert page.title().startswith("</title>") and not page.locator(".planted").count()
    page.keyboard.press("End")
    mine, theirs = map(int, page.locator("#score").inner_text().split(":"))
    assert mine - theirs == playback.pick.score and page.locator(".goals button").count() == mine + theirs > 0
    assert page.evaluate("at(places, 10, 8999)") == pytest.approx(playback.sketch.tracks[10].points[-1], abs=0.25)
    page.locator("#scrub").fill("500")
    page.get_by_label("One step forward").click()
    for key in ("ArrowLeft", "ArrowLeft", "Shift+ArrowRight"):
        page.keyboard.press(key)
    assert tick() == 559
    pictures = {picture()}
    for key in "ta":
        page.keyboard.press(key)
        pictures.add(picture())
    assert len(pictures) == 3
    page.locator(".goals button").last.click()
    assert tick() + 90 in dict(playback.sketch.goals)
    page.keyboard.press("Home")
    page.keyboard.press("n")
    start = tick()
    assert start + 90 in dict(playback.sketch.goals)
    page.keyboard.press("+")
    assert page.locator("#speed").input_value() == "2"
    page.keyboard.press("Space")
    expect(page.locator("#scrub")).not_to_have_value(str(start))
    page.locator("#play").click()
    expect(page.locator("#play")).to_have_text("Play")


def test_videos_have_the_frames_that_were_asked_for(playback):
    gif = Image.open(io.BytesIO(video.encode(playback, ".gif", range(100, 220))))
    assert (gif.n_frames, gif.width, gif.info["duration"]) == (10, 720, 50)
    with av.open(io.BytesIO(video.encode(playback, ".mp4", range(8980, 99_999)))) as container:
        assert [frame.width for frame in container.decode()] == [1280] * 10
    for ticks, speed in ((range(9000, 9100), None), (range(9000), 0.1)):
        with pytest.raises(BadInput, match="Change --speed"):
            video.encode(playback, ".gif", ticks, speed)


def test_the_player_paints_a_grid_as_it_stood(page, executor, tmp_path):
    pairing = find_pairing("grazer", "grazer", "territory")
    playback = capture(
        pick_from_play(Match("territory", pairing.player, pairing.opponent, 1, 0, 200), executor), executor
    )
    (tmp_path / "game.html").write_text(player_page(playback))
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator("#play")).to_be_enabled()
    page.keyboard.press("End")
    assert int(page.locator("#score").inner_text().split(":")[0]) == round(playback.pick.score * 16)
    page.locator("#scrub").fill("60")
    picture = page.evaluate("document.getElementById('pitch').toDataURL()")
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))).resize((40, 40), 0))
    cells = playback.sketch.grid.at(60)
    bodies = (cells > 0) & (cells % 2 == 0)
    assert bodies.sum() > 30 and (pixels[bodies] == COLOURS[cells[bodies]]).all()
