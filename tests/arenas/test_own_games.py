"""A user's arena: as a file, an entry point or a PettingZoo environment."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pytest

from harness import shipped
from harness.arenas.brain import Brain
from harness.arenas.registry import arena_reference, forget_arenas, house_brains, load_arena, rules_id
from harness.errors import BadInput
from harness.evaluation.league.scorecards import scorecards_of
from harness.evaluation.league.store import LeagueStore
from harness.evaluation.league.table import table
from harness.evaluation.matchup import build_matchup
from harness.matches.match import Match, Player
from harness.web import site
from harness.web.report import write_games, write_pages
from harness.workspace.brief import read_brief
from sim.adjustable import Rule, Span, rules_in
from sim.arena import UNFINISHED, Field, Role
from tests.scripts import PIG, Script, call, cli, run, submitting, write_brief

CONNECT_FOUR = "pettingzoo:pettingzoo.classic.connect_four_v3"
HOLD_AT_25 = "def move(view):\n    return view.pot < min(25, view.goal - view.mine)\n"
STACKER = "def move(view):\n    return next(column for column in (3, 2, 4, 1, 5, 0, 6) if view.action_mask[column])\n"
ECHO_BEATER = "def move(view):\n    return (view.observation + 1) % 3\n"
RELAY_RACE = """
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

class Race(ParallelEnv):
    metadata, possible_agents = {"name": "race"}, ["runner_0", "runner_1", "judge"]

    def observation_space(self, agent):
        return spaces.Dict(clock=spaces.Discrete(4), place=spaces.Box(0, 9, (2,)))

    def action_space(self, agent):
        return spaces.Discrete(3, start=10) if agent == "judge" else spaces.Box(-1, 1, (2,))

    def reset(self, seed=None, options=None):
        self.agents, self.clock = list(self.possible_agents), 0
        return self.look()

    def look(self):
        seen = {"clock": self.clock, "place": np.ones(2, np.float32)}
        return dict.fromkeys(self.agents, seen), {"judge": {"action_mask": np.array([0, 0, 1])}}

    def step(self, actions):
        assert set(actions) == set(self.agents) and all(self.action_space(a).contains(actions[a]) for a in actions)
        self.clock += 1
        self.agents = self.agents[:-1]
        seen, infos = self.look()
        return seen, {agent: np.sum(action) for agent, action in actions.items()}, {}, {}, infos

def parallel_env():
    return Race()
"""


def duel(reference, source, opponent, games=4, role=None):
    house = house_brains(reference)
    return Match(reference, Player("mine", Brain(source)), Player(opponent, house[opponent]), games, 0, role=role)


def edited_pig(folder, old, new):
    shutil.copytree(Path(PIG).parent, folder / "pig")
    game = folder / "pig/game.py"
    assert old in game.read_text()
    game.write_text(game.read_text().replace(old, new))
    return str(game)


def test_the_tutorial_shows_its_whole_example_in_under_80_lines():
    source = Path(PIG).read_text()
    assert source in (shipped.ROOT / "docs/own-game.md").read_text() and len(source.splitlines()) < 80


@pytest.mark.parametrize(
    ("arena", "source", "keys"),
    [
        (PIG, HOLD_AT_25, ""),
        (CONNECT_FOUR, STACKER, "smallest_gain: 0.3"),
        ("pettingzoo:rps_v2", ECHO_BEATER, "smallest_gain: 1"),
    ],
    ids=["pig", "connect_four", "rps"],
)
def test_another_game_gets_the_whole_product(arena, source, keys, workspace, executor, tmp_path):
    opponent = load_arena(reference := arena_reference(arena)).seats[0].starter
    author = Script([call("look", opponent=opponent, count=1), call("play")], submitting(source))
    run(workspace, executor, write_brief(tmp_path, keys, arena=arena), author)
    assert not any(each.failed for each in author.heard[1].message.results)
    archive = LeagueStore(workspace, reference)
    start, best = (card.held_out for card in scorecards_of(archive, "line"))
    assert best.mean > start.mean and "line/v002" in [row.name for row in table(archive).rows]
    with site.open_site(tmp_path) as story:
        _, owed = write_pages(story, tmp_path / "report")
    assert len(owed) == 3 and not write_games(owed, executor)
    assert "saw and did" in owed[0].path.read_text()


def test_an_installed_arena_is_found_by_its_entry_point(workspace, tmp_path, monkeypatch):
    packages = tmp_path / "packages"
    shutil.copytree(Path(PIG).parent, packages / "farm")
    (about := packages / "farm-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: farm\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[harness.arenas]\npig = farm.game:ARENA\n")
    (packages / "farm/dice.py").write_text("SIDES = 6")
    game = packages / "farm/game.py"
    game.write_text(game.read_text().replace("win_rate=True", 'win_rate=True, modules={"full": ("farm.dice",)}'))
    (tmp_path / "mine.py").write_text("from farm.dice import SIDES\ndef move(view):\n    return view.pot < SIDES\n")
    played = cli(tmp_path, "play", "mine.py", "steady", "--arena", "pig", "--json", PYTHONPATH=str(packages))
    assert 0 < json.loads(played.stdout)["score"] < 50
    monkeypatch.syspath_prepend(packages)
    before = rules_id("pig")
    (packages / "farm/dice.py").write_text("SIDES = 8")
    forget_arenas()
    assert rules_id("pig") != before
    with pytest.raises(BadInput, match="holds the arena's yardsticks"):
        build_matchup(
            read_brief(write_brief(tmp_path, "guardrails: {allow_imports: farm}", arena="pig")), workspace, "line"
        )
    with pytest.raises(BadInput, match="Did you mean `pig`"):
        arena_reference("pigs")
    forget_arenas()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("import numpy as np", "import brief", "No module named 'brief'"),
        ("import numpy as np", "import numpy as np, sys; sys.exit(3)", "SystemExit: 3"),
        ("ARENA = ", "GAME = ", "must set ARENA"),
        ('"theirs", "pot"', '"memory", "pot"', "cannot have a field `memory`"),
        ("tuple(Field(name, whole=True) for", "tuple(name for", r"game.py.*line(?s:.*)made of Fields"),
        ("self.rng.integers", "np.random.randint", "The same seed and moves gave another game"),
        ("[self.turn] if", "self.turn if", r"to_move\(\) should give a list"),
        ('("steady",)', '("reckless",)', "cannot also be a rival"),
        ('("steady",)', '("absent",)', "absent.py"),
        ("(PLAYER, PLAYER)", "(PLAYER,)", "2 to 32"),
        ("self.pot += die", "self.pot += dice", r"failed during a game:(?s:.*)line \d+, in play(?s:.*)NameError"),
        ('"pot": self.pot, ', "", "has no `pot`"),
        ('"pot": self.pot', '"pot": [1, 2]', r"`pot` should be numbers of shape \(\)"),
        ("return [self.turn] if", "return [2] if", "named 2, and the seats are 0 to 1"),
        ("100 * (points >= self.goal)", "np.nan", "A score was nan"),
        ("100 * (points >= self.goal)", "points >= self.goal", "A score was 1, which is no percentage"),
        ("for points in self.banked]", "for points in self.banked[:1]]", "each of the 2 seats"),
    ],
)
def test_a_mistake_in_an_arena_file_is_named(old, new, words, executor, tmp_path):
    game = edited_pig(tmp_path, old, new)
    with pytest.raises(BadInput, match=words):
        executor.play([duel(game, HOLD_AT_25, "cautious", games=1)])


def test_lists_and_forgotten_commas_mean_what_they_look_like():
    typed = Role("player", [Field("board", 9)], 2, "a", ["a", "b"], "c")
    assert typed == Role("player", (Field("board", (9,)),), (2,), "a", ("a", "b"), ("c",))


def test_a_rules_bounds_survive_postponed_annotations():
    def game(rng, prize: "Annotated[float, Span(0, 5)]" = 1, name="x"): ...

    assert rules_in(game) == {"prize": Rule(1.0, Span(0, 5))} and not rules_in(game)["prize"].is_whole


def test_games_that_reach_the_limit_on_ticks_are_counted(executor):
    match = duel(PIG, HOLD_AT_25, "steady")
    whole, cut = executor.play([match, replace(match, rules=(("goal", 9000),), ticks=300)])
    assert UNFINISHED not in whole.measures and cut.diagnostics[UNFINISHED] == 100


def test_a_longer_limit_on_ticks_does_not_make_one_trial_many():
    assert load_arena(PIG).trials(10**7) == load_arena(PIG).trials(1) == 1


def test_an_arena_file_is_told_why_it_cannot_import_its_neighbour(tmp_path):
    game = edited_pig(tmp_path, "import numpy as np", "import dice")
    Path(game).with_name("dice.py").touch()
    with pytest.raises(BadInput, match="stands alone"):
        load_arena(game)


def test_every_spelling_of_an_environment_is_one_arena():
    names = (CONNECT_FOUR, "pettingzoo:connect_four_v3", "pettingzoo:classic/connect_four-v3")
    assert len(set(map(arena_reference, names))) == 1
    with pytest.raises(BadInput, match="Did you mean `connect_four_v3`"):
        arena_reference("pettingzoo:connect_four")


def test_connect_four_pays_its_own_rewards_and_holds_brains_to_the_mask(executor):
    reference = arena_reference(CONNECT_FOUR)
    stacking, fixed = (Player("mine", Brain(each)) for each in (STACKER, "def move(view):\n    return 3\n"))
    edge = Player("edge", Brain("def move(view):\n    return 0\n"))
    won, full = executor.play([Match(reference, stacking, edge, 2, 0), Match(reference, fixed, fixed, 2, 0)])
    assert list(won.scores) == [1, -1] == list(-won.opponent_scores) and list(won.measures["turns"]) == [4, 3]
    assert re.search(r"3 is not among \[0, 1, 2, 4, 5, 6\]", (full.fault or full.opponent_fault).detail)


def test_a_module_with_unequal_agents_that_leave_and_masks_in_their_info(tmp_path):
    (tmp_path / "race.py").write_text(RELAY_RACE)
    (tmp_path / "flat_out.py").write_text(
        "def move(view):\n    assert view.observation[view.turn] == 1\n    return [5, 0.5]\n"
    )

    def play(*words):
        terms = "--arena", "pettingzoo:race", "--games", 2, "--workers", 1, "--json"
        return json.loads(cli(tmp_path, "play", *words, *terms, PYTHONPATH=str(tmp_path)).stdout)

    runner, judge = play("flat_out.py", "starter"), play("repeater", "lowballer", "--role", "judge")
    assert (runner["role"], runner["score"], judge["score"]) == ("runner", 1.5 * 2.5, 12)
