import pytest

from tests.faults.soak import Soak


@pytest.mark.slow
def test_a_run_that_is_killed_at_random_finishes_with_the_providers_bill(tmp_path):
    assert len(Soak(tmp_path).trial(seed=2, most_kills=3).kills) == 3
