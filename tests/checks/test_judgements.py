import ast
import io
import random
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from checks.copying import NEAR, copied_share
from checks.imports import forbidden_imports, hidden_code, unseeded_calls
from checks.intervals import estimate
from checks.size import array_lines, canonical_lines, step_size
from harness.arenas.registry import house_brains


def lines(source):
    return canonical_lines(ast.parse(source))


@given(st.integers(0, 2**32), st.integers(2, 200))
def test_intervals_agree_with_scipys_t_test(seed, count):
    samples = np.random.default_rng(seed).normal(3, 2, count)
    assert estimate(samples).interval == pytest.approx(tuple(stats.ttest_1samp(samples, 0).confidence_interval()))


def test_one_sample_has_no_interval():
    assert estimate([2.0]).interval is None and str(estimate([2.0])) == "+2.0 ± ?"


def test_layout_and_comments_cost_nothing_and_packing_gains_nothing():
    plain = lines("def f(a):\n    b = [a, 1]\n    return b\n")
    assert lines('def f( a ):\n  """Doc."""\n\n  b = [\n a, # why\n 1,\n ]\n  return (b)\n') == plain
    assert lines("def f(a): b = [a, 1]; return b") == plain
    assert len(lines(" + ".join(["a_name_that_explains_itself"] * 8))) == 1


PROGRAM = "".join(f"v{n} = view.ball_pos[0] * {n} + 1\n" for n in range(40))


@pytest.mark.parametrize(
    "packed",
    [
        PROGRAM.replace("\n", "; ").rstrip("; "),
        ", ".join(f"v{n}" for n in range(40)) + " = " + ", ".join(line[5:].strip() for line in PROGRAM.splitlines()),
        "x = [" + ", ".join(f"({line.replace('=', ':=')})" for line in PROGRAM.splitlines()) + "]",
        f"x = {PROGRAM!r}",
        f"x = {zlib.compress(''.join(random.Random(0).sample(PROGRAM.splitlines(True), 40)).encode())!r}",
        f"x = {int.from_bytes(PROGRAM.encode())}",
    ],
)
def test_packing_code_into_fewer_lines_gains_nothing(packed):
    assert len(lines(packed)) >= len(lines(PROGRAM)) == 40


def test_arrays_count_by_their_unpacked_size():
    file = io.BytesIO()
    np.savez_compressed(file, zeros=np.zeros(5000))
    assert len(file.getvalue()) < 1000 and array_lines(file.getvalue()) >= 5000
    assert array_lines(b"") == 0


def test_ways_to_run_unseen_code_are_found():
    assert hidden_code("import importlib.util\nrun = exec\nre.compile('a')") == ["exec", "importlib"]
    assert hidden_code("def move(view):\n    eval = 1\n    return eval") == []


class Disguise(ast.NodeTransformer):
    def visit_Name(self, node):
        return ast.Name(f"{node.id}_2")

    def visit_Constant(self, node):
        return ast.Constant(7)


@pytest.mark.parametrize("name", ["daa", "planner"])
def test_a_disguised_copy_is_near_and_no_other_house_brain_is(name):
    house = house_brains("soccer")
    copy = Disguise().visit(ast.parse(house[name].source + house["wall"].source))
    copy.body.reverse()
    assert copied_share(copy, house[name].tree) > 0.75
    assert max(copied_share(brain.tree, house[name].tree) for other, brain in house.items() if other != name) < NEAR / 2


def test_a_step_counts_added_removed_and_rewritten_lines():
    before = lines("a = 1\nb = 2\nc = 3\nd = 4")
    assert step_size(before, before) == 0
    assert step_size(before, lines("a = 9\nb = 2\nd = 4\ne = 5\nf = 6")) == 4


def test_only_granted_imports_pass():
    tree = ast.parse("import math, scipy\nfrom sim.soccer import rules, physics\nfrom . import x\nimport numpyro")
    assert forbidden_imports(tree, ["sim.soccer.rules"]) == ["..x", "numpyro", "scipy", "sim.soccer.physics"]


@pytest.mark.parametrize("line", ["x{} = 1", "x += 1"])
def test_two_changes_at_the_ends_of_a_long_brain_are_two_lines(line):
    before = [line.format(number) for number in range(5000)]
    assert step_size(before, ["first", *before[1:-1], "last"]) == 2
    assert step_size(before, ["first", *before, "last"]) == 2


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abcd")))
def test_a_step_is_the_fewest_edits(before, after):
    row = list(range(len(after) + 1))
    for count, old in enumerate(before, 1):
        above, row = row, [count]
        for column, new in enumerate(after):
            row.append(min(row[-1] + 1, above[column + 1] + 1, above[column] + (old != new)))
    assert step_size(before, after) == row[-1]


def test_deeply_nested_code_is_counted_like_any_other():
    limit = sys.getrecursionlimit()
    assert len(canonical_lines(ast.parse("if a: b = 1\n" + "elif a: b = 1\n" * 400))) == 802
    assert len(canonical_lines(ast.parse("b = a" + " + a" * 1599))) == 101
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize(
    ("source", "calls"),
    [
        ("from random import choice as pick; pick(x)", ["random.choice"]),
        ("import numpy as np; np.random.rand(); np.random.default_rng(1)", ["numpy.random.rand"]),
        ("from numpy import random; random.default_rng()", ["numpy.random.default_rng"]),
        ("import random; view.rng.random(); random.Random(4).random()", []),
    ],
)
def test_randomness_that_has_no_seed_is_found_under_any_name(source, calls):
    assert unseeded_calls(ast.parse(source)) == calls
