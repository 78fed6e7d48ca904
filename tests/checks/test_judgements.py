import ast

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from checks.imports import forbidden_imports
from checks.intervals import estimate
from checks.sequential import LOOKS, judge
from checks.size import canonical_lines, step_size


def lines(source):
    return canonical_lines(ast.parse(source))


@given(st.integers(0, 2**32), st.integers(2, 200))
def test_intervals_agree_with_scipys_t_test(seed, count):
    samples = np.random.default_rng(seed).normal(3, 2, count)
    assert estimate(samples).interval == pytest.approx(tuple(stats.ttest_1samp(samples, 0).confidence_interval()))


def test_one_sample_has_no_interval():
    assert estimate([2.0]).interval is None and str(estimate([2.0])) == "+2.0 ± ?"


def verdict(differences):
    return next(outcome for seeds in LOOKS if (outcome := judge(differences[:seeds], 0.5)))


@pytest.mark.parametrize(("gain", "least", "most"), [(0, 0, 0.05), (0.5, 0.9, 1)])
def test_the_gate_is_seldom_fooled_by_luck(gain, least, most):
    trials = np.random.default_rng(0).normal(gain, 1.5, (3000, max(LOOKS)))
    assert least <= np.mean([verdict(trial) == "accepted" for trial in trials]) <= most


def test_layout_and_comments_cost_nothing_and_packing_gains_nothing():
    plain = lines("def f(a):\n    b = [a, 1]\n    return b\n")
    assert lines('def f( a ):\n  """Doc."""\n\n  b = [\n a, # why\n 1,\n ]\n  return (b)\n') == plain
    assert lines("def f(a): b = [a, 1]; return b") == plain
    assert len(lines(f"x = '{'y' * 950}'")) == 10


def test_a_step_counts_added_removed_and_rewritten_lines():
    before = lines("a = 1\nb = 2\nc = 3\nd = 4")
    assert step_size(before, before) == 0
    assert step_size(before, lines("a = 9\nb = 2\nd = 4\ne = 5\nf = 6")) == 4


def test_only_granted_imports_pass():
    tree = ast.parse("import math, scipy\nfrom sim.soccer import rules, physics\nfrom . import x\nimport numpyro")
    assert forbidden_imports(tree, ["sim.soccer.rules"]) == ["..x", "numpyro", "scipy", "sim.soccer.physics"]
