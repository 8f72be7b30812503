"""What the `fairness` module returns."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from humanscope.errors import InputError
from humanscope.metrics.answers import Answers, check_columns, check_labels, flatten
from humanscope.metrics.fairness.gaps import Group, gaps, group_rows, groupings
from humanscope.stats.intervals import MIN_IMAGES, Codes, holm, rows_by
from humanscope.stats.permutation import Design, ShuffleTest, max_t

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
        for grouping in groupings(columns)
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
    found = gaps(answers, rows, min_images=min_images)
    p_value, chance_gap = gap_test(answers, list(rows.values()), seed) if len(rows) > 1 else (None, None)
    means = {_JOIN.join(group): mean for group, mean in found.by_group.items()}
    return {
        "by_group": {name: mean.value for name, mean in means.items()},
        "by_group_ci": {name: mean.estimate.interval for name, mean in means.items()},
        "by_group_images": {name: mean.n_images for name, mean in means.items()},
        "worst_group": _JOIN.join(found.worst_group) if found.worst_group else None,
        **flatten(worst_group_accuracy=found.worst, gap=found.gap, ratio=found.ratio),
        "gap_p_value": p_value,
        "gap_p_adjusted": None,
        "chance_gap": chance_gap,
        "parity_difference": parity_difference(predictions, rows),
        "small_groups": {
            _JOIN.join(group): {"n_images": found.by_group[group].n_images, "images_needed": needed}
            for group, needed in found.images_needed.items()
        },
        "n_unlabelled": len(predictions) - sum(map(len, rows.values())),
    }
