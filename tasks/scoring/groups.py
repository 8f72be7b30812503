"""Scores for each perceived group, and the gaps between them."""

from collections.abc import Iterator, Sequence

import numpy as np

from humanscope.core.estimates import Codes, holm
from humanscope.core.scores import BY, JOIN, Score, Slice, SmallGroup
from humanscope.metrics.answers import rows_by
from humanscope.metrics.fairness.gaps import Group, gaps, group_rows, groupings
from humanscope.tasks.scoring.means import slice_scores
from humanscope.tasks.scoring.sheet import Sheet


def group_scores(sheet: Sheet, seed: int) -> Iterator[Score]:
    """Each column is also split by attribute, since gaps on two kinds of question can cancel out."""
    labels = [item.groups for item in sheet.items]
    attributes = rows_by([item.attribute for item in sheet.items])
    for columns in groupings(sorted({column for groups in labels for column in groups})):
        groups = group_rows(labels, columns)
        yield from _grouping(sheet, {}, columns, groups, seed)
        for attribute, rows in attributes.items() if len(columns) == 1 and len(attributes) > 1 else ():
            inside = {group: np.intersect1d(members, rows, assume_unique=True) for group, members in groups.items()}
            yield from _grouping(sheet, {"attribute": attribute}, columns, inside, seed)


def with_correction(scores: Sequence[Score]) -> list[Score]:
    """Adds Holm's correction over every gap that the run tested."""
    adjusted = iter(holm([score.p_value for score in scores if score.p_value is not None]))
    return [s if s.p_value is None else s.model_copy(update={"p_adjusted": next(adjusted)}) for s in scores]


def _grouping(
    sheet: Sheet, within: Slice, columns: Sequence[str], groups: dict[Group, Codes], seed: int
) -> Iterator[Score]:
    def named(group: Group) -> dict[str, str]:
        return dict(zip(columns, group, strict=True))

    for group, rows in groups.items():
        yield from slice_scores(sheet, within | named(group), rows, headlines_only=len(columns) > 1)
    for metric in sheet.headlines:
        asked = {group: found for group, rows in groups.items() if len(found := sheet.asked(metric, rows))}
        if not asked:
            continue
        present = {group: found for group, rows in asked.items() if len(found := sheet.present(rows, metric))}
        result = gaps(sheet.answers(metric), present, seed=seed)
        by, rows = within | {BY: JOIN.join(columns)}, np.concatenate(list(asked.values()))
        worst = named(result.worst_group) if result.worst_group else None
        small = [
            SmallGroup(group=named(group), n_images=result.by_group[group].n_images, images_needed=needed)
            for group, needed in result.images_needed.items()
        ]
        test = {"p_value": result.chance.p_value, "chance_gap": result.chance.gap} if result.chance else {}
        yield sheet.score(
            f"{metric}_gap", by, result.gap, rows, metric, worst_group=worst, small_groups=small or None, **test
        )
        yield sheet.score(f"{metric}_ratio", by, result.ratio, rows, metric)
        yield sheet.score(f"{metric}_worst_group", by, result.worst, rows, metric, worst_group=worst)
