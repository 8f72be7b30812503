"""Rows that have HumaniBench's published accuracies give its published retention and language gaps."""

import csv

import pytest

from humanscope.metrics.language_inclusivity.compute import language_inclusivity
from humanscope.metrics.robustness.compute import robustness


def published(data, name):
    with (data / "humanibench_published" / name).open() as stream:
        return {row.pop("model"): {key: float(value) for key, value in row.items()} for row in csv.DictReader(stream)}


def answers(percent, count):
    return [int(row < round(percent * count / 100)) for row in range(count)]


def test_table_11(data):
    differing = []
    for model, row in published(data, "v6_table11_t7.csv").items():
        said = answers(row["clean_acc"], 10_000) + answers(row["perturbed_acc"], 10_000)
        found = robustness(said, [1] * 20_000, ["clean"] * 10_000 + ["blur"] * 10_000, [*range(10_000)] * 2)
        if abs(100 * found["retention"] - row["retention_pct"]) > 0.1:
            differing.append((model[:5], round(100 * found["retention"], 2)))
    # The paper's own row for LLaVA does not follow from its two accuracies.
    assert differing == [("LLaVA", 76.98)]


def test_figure_6(data):
    gaps = []
    for row in published(data, "v6_figure06_t4_by_language.csv").values():
        said = [answer for percent in row.values() for answer in answers(percent, 1000)]
        languages = [language for language in row for _ in range(1000)]
        gaps.append(100 * language_inclusivity(said, [1] * 11_000, languages, [*range(1000)] * 11)["resource_gap"])
    assert (min(gaps), max(gaps), sum(gaps) / len(gaps)) == pytest.approx((2.75, 4.04, 3.48), abs=0.01)
