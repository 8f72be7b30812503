import runpy
from pathlib import Path

import numpy as np
import pytest
from ppi_py import ppi_mean_ci

from humanscope.stats.corrected import prediction_powered, self_preference

simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "corrected_coverage.py"))


@pytest.mark.parametrize("design", [(1000, 1, 100), (120, 10, 100), (120, 10, 40)])
def test_the_correction_covers_what_a_biased_judge_misses(design):
    found = simulation["trials"](1000, *design)
    assert 0.92 <= found["corrected"][0] <= 0.98
    assert found["judge alone"][0] < 0.05
    assert found["corrected"][1] < 0.85 * found["ratings alone"][1]


@pytest.mark.parametrize("seed", range(3))
def test_equals_ppi_python_on_independent_items(seed):
    human, judge, images = simulation["simulate"](np.random.default_rng(seed), 500, 1, 60)
    rated = ~np.isnan(human)
    expected = np.ravel(ppi_mean_ci(human[rated], judge[rated], judge[~rated], alpha=0.05))
    assert prediction_powered(human, judge, images).ci == pytest.approx(tuple(expected), abs=1e-6)


def test_few_or_uniform_ratings_give_no_false_certainty():
    judge, images = np.linspace(0, 1, 200), np.arange(200)
    assert prediction_powered(np.where(images < 5, 1.0, np.nan), judge, images).value is None
    assert prediction_powered(np.where(images % 10, np.nan, 1.0), judge, images).ci[0] < 0.85


@pytest.mark.parametrize("liking", [0, 0.1])
def test_self_preference_is_told_from_real_quality_and_from_leniency(liking):
    rng, own = np.random.default_rng(0), np.arange(400) % 2.0
    quality = 0.3 + 0.2 * own + rng.normal(0, 0.1, 400)
    human, kin, others = quality + rng.normal(0, [[0.2], [0.05], [0.05]], (3, 400))
    low, high = self_preference(kin + 0.2 + liking * own, others, human, own, np.arange(400) // 2).ci
    assert liking - 0.04 < low < liking < high < liking + 0.04
