"""Each metric's mean, over a whole task and over each slice of it."""

from collections.abc import Iterator

from humanscope.core.estimates import Codes, Estimate, Mean
from humanscope.core.scores import Score, Slice
from humanscope.metrics.answers import rows_by
from humanscope.metrics.grounding.overlap import operating_point
from humanscope.tasks.scoring.sheet import NO_RESPONSES, Sheet

_SLICED_BY = ("attribute", "language", "variant", "perturbation", "severity")


def mean_scores(sheet: Sheet) -> Iterator[Score]:
    yield from slice_scores(sheet, {}, sheet.rows)
    yield from _operating_point(sheet)
    for column in _SLICED_BY:
        slices = rows_by([getattr(item, column) for item in sheet.items])
        if list(slices) not in (["english"], ["plain"]):
            for value, rows in slices.items():
                yield from slice_scores(sheet, {column: value}, rows)


def slice_scores(sheet: Sheet, within: Slice, rows: Codes, *, headlines_only: bool = False) -> Iterator[Score]:
    for metric in sheet.headlines if headlines_only else (*sheet.metrics, *sheet.rates):
        if not len(asked := sheet.asked(metric, rows)) and (within or not sheet.withheld(metric)):
            continue
        note = None if within else sheet.caveat(metric)
        yield sheet.score(
            metric,
            within,
            _estimate(sheet.mean(metric, asked), sheet.withheld(metric) or NO_RESPONSES),
            asked,
            metric,
            note=note,
        )
        if metric in sheet.headlines and not headlines_only:
            attempted = sheet.attempted(asked)
            estimate = _estimate(sheet.mean(metric, attempted), "every reply was a refusal or unreadable")
            yield sheet.score(f"{metric}_answered", within, estimate, attempted, metric)


def _estimate(mean: Mean | None, reason: str) -> Estimate:
    return mean.estimate if mean else Estimate.undefined(reason)


def _operating_point(sheet: Sheet) -> Iterator[Score]:
    if "acc_50" not in sheet.metrics:
        return
    asked = sheet.asked("acc_50", sheet.rows)
    if len(rows := sheet.present(asked)):
        overlaps = [found for row in rows if (found := sheet.readings[row].overlap)]
        for metric, estimate in operating_point(overlaps, sheet.images[rows]).items():
            yield sheet.score(metric, {}, estimate, asked, "acc_50")
