"""What the `rubric_fusion` module returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from humanscope.errors import InputError, brief
from humanscope.fusion.combiners import OVERALL, Column, HumanScores, PanelScores
from humanscope.fusion.study import study
from humanscope.metrics.answers import check_columns, cluster_labels
from humanscope.stats.intervals import Floats, rows_by


def rubric_fusion(
    predictions: Sequence[Any],
    references: Sequence[Any],
    clusters: Sequence[Any] | None = None,
    ratings: Sequence[Any] | None = None,
    *,
    columns: Sequence[str] | None = None,
    families: Mapping[str, str] | Sequence[str] | None = None,
    combiner: str = "ridge",
    seed: int = 0,
) -> dict[str, Any]:
    check_columns(predictions=predictions, references=references, clusters=clusters, ratings=ratings)
    if columns is None or isinstance(columns, str) or not len(columns):
        raise InputError("rubric_fusion needs columns: a name such as 'judge/dimension' for each score in a row.")
    names = [_column(str(name)) for name in columns]
    scores = np.array([_numbers(f"predictions[{at}]", row, len(names)) for at, row in enumerate(predictions)])
    target = _numbers("references", references)
    if np.isnan(target).any() or np.isnan(scores).all():
        raise InputError("every row needs a human score in references, and some row a judge's score.")
    repeats = {column: scores[:, at] for column, at in rows_by(names).items()}
    panel = PanelScores([str(row) for row in range(len(target))], repeats, _families(families, names))
    given = [_numbers(f"ratings[{at}]", row or []) for at, row in enumerate(ratings or ())]
    by_rater = {OVERALL: [sorted(row[~np.isnan(row)]) for row in given]}
    groups = [str(group) for group in cluster_labels(clusters, len(target))]
    return study(panel, HumanScores(by_rater, groups, target=target), combiner=combiner, seed=seed).report


def _column(name: str) -> Column:
    judge, slash, dimension = name.rpartition("/")
    return (judge, dimension) if slash else (name, OVERALL)


def _numbers(name: str, row: Any, length: int | None = None) -> Floats:
    numeric = isinstance(row, list | tuple) and all(isinstance(value, int | float | None) for value in row)
    if not numeric or length not in (None, len(row)) or np.isinf(np.array(row, dtype=np.float64)).any():
        raise InputError(f"{name} is {brief(repr(row), 80)}; expected a list of {length or 'some'} numbers.")
    return np.array(row, dtype=np.float64)


def _families(given: Mapping[str, str] | Sequence[str] | None, columns: Sequence[Column]) -> dict[str, str]:
    """By judge, or a list for the columns or for the judges in their order there."""
    owners = [judge for judge, _ in columns]
    judges = list(dict.fromkeys(owners))
    if given is None or isinstance(given, Mapping):
        return {judge: (given or {}).get(judge, judge) for judge in judges}
    if len(given) not in (len(owners), len(judges)):
        raise InputError(f"families has {len(given)} entries, for {len(judges)} judges in {len(owners)} columns.")
    return dict(zip(owners if len(given) == len(owners) else judges, given, strict=True))
