"""What every arena must do, and what more a shipped one must."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from harness import prompts, shipped
from harness.arenas.registry import SHIPPED_ARENAS, arena_reference, game_of, house_brains, load_arena
from harness.author.tools.contact_sheet import contact_sheet
from harness.author.tools.look import Moment
from harness.evaluation.guardrails import broken_contract
from harness.evaluation.rulebook import rules_text
from harness.matches import batches
from harness.matches.match import Match, Player
from harness.web.playback import video
from harness.web.playback.game import capture
from harness.web.playback.median_game import pick_from_play
from harness.web.player import player_page
from harness.workspace.brief import Guardrails, read_brief
from tests.scripts import CROWD, PIG

FOREIGN = (PIG, CROWD, "pettingzoo:connect_four_v3", "pettingzoo:rps_v2")


def arenas(names):
    """Each game stays on one worker, which alone then compiles its brains."""
    marked = (
        pytest.param(n, id=n.split("/")[-1], marks=pytest.mark.xdist_group(game_of(n).split("/")[-1])) for n in names
    )
    return pytest.mark.parametrize("name", list(marked))


every_arena, every_shipped = arenas((*SHIPPED_ARENAS, *FOREIGN)), arenas(SHIPPED_ARENAS)
every_game = arenas(dict.fromkeys(map(game_of, SHIPPED_ARENAS)))


def match_in(name, games=6, role=None, opponent=None, ticks=300):
    reference = arena_reference(name)
    arena, house = load_arena(reference), house_brains(reference)
    role = role or arena.seats[0]
    names = role.starter, opponent or arena.opposite(role).starter
    return Match(
        reference, *(Player(each, house[each]) for each in names), games, 5, min(ticks, arena.ticks), role.name
    )


@every_arena
def test_a_game_depends_on_its_seed_and_not_on_its_batch(name, executor, monkeypatch):
    arena = load_arena(arena_reference(name))
    for role in arena.roles.values():
        match = match_in(name, 12, role)
        whole, part, other = executor.play([match, replace(match, games=2, first_game=7), replace(match, seed=6)])
        with monkeypatch.context() as patch:
            patch.setattr(batches, "MAX_BATCH", 5 * arena.rows(1))
            [pieces] = executor.play([match])
        assert not any(whole.forfeits) and list(part.scores) == list(whole.scores[7:9])
        assert list(pieces.scores) == list(whole.scores)
        np.testing.assert_equal(pieces.measures, whole.measures)
        assert (list(other.scores), other.diagnostics) != (list(whole.scores), whole.diagnostics)
        assert broken_contract(match, executor.play) is None


@every_arena
def test_every_role_has_rules_and_a_game_to_watch(name, executor):
    arena = load_arena(reference := arena_reference(name))
    for role in arena.roles.values():
        text = rules_text(reference, role, Guardrails())
        assert all(f"`{each.name}`" in text for each in role.view) and arena.unit in text
        film = capture(pick_from_play(match_in(name, 2, role, ticks=90), executor), executor)
        assert film.ticks > 0 and film.names[0] in player_page(film)
        if film.sketch:
            assert Image.open(io.BytesIO(video.encode(film, ".gif", range(20)))).width == 720
        assert bool(film.sketch) == (name in SHIPPED_ARENAS)


@every_game
def test_a_shipped_game_has_its_cast_and_its_briefs(name, executor):
    arena = load_arena(name)
    briefs = [read_brief(shipped.BRIEFS / f"{each}.md") for each in shipped.BRIEF_NAMES]
    assert arena.kernels and set(arena.modules["none"]) < set(arena.modules["step"]) < set(arena.modules["full"])
    for role in arena.roles.values():
        assert len(role.yardsticks) >= 2 and len(set(role.rivals) - set(arena.sealed)) >= 3
        assert set(role.rivals) & set(arena.sealed)
        assert any(each.arena == name and each.role in (None, role.name) for each in briefs)
        results = executor.play([match_in(name, 1, role, each, 120) for each in (*role.rivals, *role.yardsticks)])
        assert [(each.fault, each.opponent_fault) for each in results] == [(None, None)] * len(results)
    assert sorted(results[0].measures) == sorted(each for group in arena.diagnostic_groups.values() for each in group)


@every_shipped
def test_every_moment_can_be_shown_as_text_and_as_a_picture(name, executor):
    arena, shown = load_arena(name), 0
    [result] = executor.play([replace(match_in(name, 2), record=True, pictured=True)])
    for kind in arena.scenes.moments:
        moments = [Moment(0, tape, rows) for tape in result.tapes for rows in arena.scenes.find(tape, kind, 30)[:1]]
        if moments:
            assert "Game 0" in prompts.render(f"arenas/{game_of(name)}_moments", moments=moments, scenes=arena.scenes)
            sheet = contact_sheet({kind: arena.scenes.sketch(moments[0].tape, moments[0].rows)})
            assert len(Image.open(io.BytesIO(sheet)).getcolors()) > 3
            shown += 1
    assert shown >= 2


@every_game
def test_every_rule_changes_the_play_and_its_standard_value_does_not(name, executor):
    arena = load_arena(name)
    match = match_in(name, 12, opponent={"territory": "hoarder", "passrush": "anchor"}.get(name), ticks=600)
    match = replace(match, player=match.opponent) if name == "territory" else match
    rules = [tuple((key, rule.standard) for key, rule in arena.adjustable.items())]
    rules += [((key, type(rule.standard)(rule.span.low)),) for key, rule in arena.adjustable.items()]
    standard, same, *changed = executor.play([match, *(replace(match, rules=each) for each in rules)])
    assert same.diagnostics == standard.diagnostics and changed
    assert [each.match.rules for each in changed if any(each.forfeits) or each.diagnostics == same.diagnostics] == []
