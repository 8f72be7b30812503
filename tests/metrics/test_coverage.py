"""The seeded simulations of benchmarks/interval_coverage.py, with fewer trials."""

import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "interval_coverage.py"))


@pytest.mark.parametrize("design", simulation["DESIGNS"])
def test_gaps_are_covered_and_seldom_false(design):
    fair, unfair = (simulation["gap_trials"](150, simulation["DESIGNS"][design], gap) for gap in (0, 0.25))
    assert (fair["found"] <= 0.05, fair["p < 0.05"] <= 0.09) == (True, True)
    assert min(fair["covered"], unfair["covered"]) >= 0.92
    assert unfair["p < 0.05"] > fair["p < 0.05"] + 0.05


@pytest.mark.parametrize("gap", [0, 0.3])
def test_ratios_and_worst_groups(gap):
    assert min(simulation["ratio_trials"](200, gap).values()) >= 0.92


@pytest.mark.parametrize("likeness", [0.05, 0.3, 0.8])
@pytest.mark.parametrize("accuracy", [0.5, 0.9])
def test_means(accuracy, likeness):
    assert 0.92 <= simulation["mean_trials"](1000, accuracy, 120, 10, likeness) <= 0.98


def test_a_principle_whose_tasks_lie_near_the_extremes():
    assert simulation["principle_trials"](500, (0.85, 0.1, 0.15), (9, 12, 5)) >= 0.92


def test_paired_estimates():
    assert min(simulation["combined_trials"](500, 120).values()) >= 0.92
