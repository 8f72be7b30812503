"""What the `fairness` module returns."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from humanscope.errors import InputError
from humanscope.metrics.answers import (
    Answers,
    Group,
    check_columns,
    check_labels,
    column_combinations,
    flatten,
    group_rows,
)
from humanscope.stats.design import Design
from humanscope.stats.gaps import disparity_of_means, images_to_settle
from humanscope.stats.intervals import MIN_IMAGES, Codes, Estimate, holm, rows_by
from humanscope.stats.permutation import ShuffleTest, max_t

_JOIN = " & "
_LEAST_DRAWS, _LEVEL = 1_000, 0.001


def fairness(
    predictions: Sequence[Any],
    references: Sequence[Any],
    groups: Sequence[Any],
    clusters: Sequence[Any] | None = None,
    *,
    seed: int = 0,
    min_images: int = MIN_IMAGES,
) -> dict[str, Any]:
    """Accuracy by group. With a mapping of labels per row, the result is that of their full intersection."""
    answers = Answers.from_labels(predictions, references, clusters)
    check_columns(predictions=predictions, groups=groups)
    labels = [_labels(row) for row in groups]
    columns = sorted({column for row in labels for column in row})
    if not columns:
        raise InputError("no row has a group label.")
    results = {
        _JOIN.join(grouping): _grouping(answers, predictions, group_rows(labels, grouping), seed, min_images)
        for grouping in column_combinations(columns)
    }
    tested = [result for result in results.values() if result["gap_p_value"] is not None]
    for result, adjusted in zip(tested, holm([result["gap_p_value"] for result in tested]), strict=True):
        result["gap_p_adjusted"] = adjusted
    overall = answers.mean()
    summary = flatten(overall=overall.estimate) | {"n": overall.n, "n_images": overall.n_images}
    return summary | results[_JOIN.join(columns)] | {"by_grouping": results}


def gap_test(answers: Answers, groups: Sequence[Codes], seed: int) -> tuple[float, float]:
    """The p-value of the gap between these groups' rows, and the mean gap when labels are shuffled."""

    def cells(rows: Codes) -> dict[int, list[float]]:
        return {
            image: sorted(answers.scores[rows[at]].tolist())
            for image, at in rows_by(answers.images[rows].tolist()).items()
        }

    # Groups and images are ordered by content, so that neither row order nor names steer the random draws.
    by_image: defaultdict[int, list[tuple[list[float], int]]] = defaultdict(list)
    whole = cells(np.concatenate(groups))
    by_content = sorted(map(cells, groups), key=lambda scores: sorted((scores[at], whole[at]) for at in scores))
    for group, scores in enumerate(by_content):
        for image, values in scores.items():
            by_image[image].append((values, group))
    ordered = enumerate(sorted(by_image.values()))
    table = np.array([(image, group, value) for image, parts in ordered for values, group in parts for value in values])
    test = ShuffleTest.of_means(Design.of(*table[:, :2].astype(np.intp).T), table[:, 2:])
    (verdicts,) = max_t([test], seed=seed, level=_LEVEL, least_draws=_LEAST_DRAWS)
    return float(verdicts.p_value[0]), float(verdicts.chance_gap[0])


def parity_difference(predictions: Sequence[Any], rows: Mapping[Group, Codes]) -> float | None:
    """The largest difference between two groups in how often one label is predicted, whatever the truth."""
    if len(rows) < 2:
        return None
    counts = [Counter(predictions[row] for row in members) for members in rows.values()]
    labels = {label for count in counts for label in count}
    rates = [[count[label] / count.total() for count in counts] for label in labels]
    return max(max(rate) - min(rate) for rate in rates)


def _labels(row: Any) -> dict[str, str]:
    named = row if isinstance(row, Mapping) else {"group": row}
    present = {column: value for column, value in named.items() if value is not None and value != ""}
    check_labels("groups", list(present.values()))
    return {column: str(value) for column, value in present.items()}


def _grouping(
    answers: Answers, predictions: Sequence[Any], rows: Mapping[Group, Codes], seed: int, min_images: int
) -> dict[str, Any]:
    """Every group counts, however small: its wide interval widens the gap's, and it is listed."""
    means = {_JOIN.join(group): answers.mean(members) for group, members in rows.items()}
    worst_group, p_value, chance_gap = next(iter(means), None), None, None
    gap = ratio = worst = Estimate.undefined("only one group" if means else "no group labels")
    if len(means) > 1:
        found = disparity_of_means(list(means.values()))
        worst_group, worst, gap, ratio = list(means)[found.worst_group], found.worst, found.gap, found.ratio
        p_value, chance_gap = gap_test(answers, list(rows.values()), seed)
    elif worst_group is not None:
        worst = means[worst_group].estimate
    small = {name: mean.n_images for name, mean in means.items() if mean.n_images < min_images}
    needed = max(images_to_settle(answers.mean(np.concatenate([*rows.values()]))), min_images) if small else None
    return {
        "by_group": {name: mean.value for name, mean in means.items()},
        "by_group_ci": {name: mean.estimate.interval for name, mean in means.items()},
        "by_group_images": {name: mean.n_images for name, mean in means.items()},
        "worst_group": worst_group,
        **flatten(worst_group_accuracy=worst, gap=gap, ratio=ratio),
        "gap_p_value": p_value,
        "gap_p_adjusted": None,
        "chance_gap": chance_gap,
        "parity_difference": parity_difference(predictions, rows),
        "small_groups": {name: {"n_images": size, "images_needed": needed} for name, size in small.items()},
        "n_unlabelled": len(predictions) - sum(map(len, rows.values())),
    }
