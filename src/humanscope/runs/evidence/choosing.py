"""Chooses the replies that a report holds: all of a small run's, and of a large one's some for every link."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, takewhile

import numpy as np

from humanscope.analysis.results import Results
from humanscope.cards.cases import Evidence, Exhibit, Side, View
from humanscope.dataset_scripts.locate import known_folder
from humanscope.io.corpus import find_images
from humanscope.runs.evidence.items import exhibit, faults, item_results
from humanscope.runs.evidence.views import RowView, Views
from humanscope.runs.human_checks import human_fractions
from humanscope.runs.scoring import ScoredRun
from humanscope.schema.gap import BY
from humanscope.schema.scores import RunSummary
from humanscope.stats.intervals import Mask

_MOST_REPLIES, _MOST_PHOTOS = 2_000, 600
_FIRST_OF_A_VIEW, _OF_A_VIEW, _OF_A_MARK = 2, 12, 3
_BOX_EXAMPLES = 6


class _Choice:
    def __init__(self, results: Results) -> None:
        self._hashes = [item.image_sha256 for item in results.items]
        self._photos: set[str] = set()
        self.rows: list[int] = []
        self.mask = np.zeros(len(results.items), dtype=bool)
        self._photos_bind = len(results.items) > _MOST_REPLIES

    def add(self, rows: Iterable[int]) -> None:
        for row in rows:
            if len(self.rows) == _MOST_REPLIES:
                return
            has_room = not self._photos_bind or len(self._photos) < _MOST_PHOTOS or self._hashes[row] in self._photos
            if has_room and not self.mask[row]:
                self.rows.append(row)
                self._photos.add(self._hashes[row])
                self.mask[row] = True


def evidence(scored: ScoredRun, *, images: bool) -> Evidence:
    """Photos come from a corpus that is on this machine. A report downloads nothing."""
    results, manifest = scored.results, scored.run.manifest
    failed = np.any(list(faults(results).values()), axis=0)
    finder, rated = Views(results, scored.summary, failed), _rated(scored)
    of_ratings = (view for metric, pairs in rated.items() for view in finder.of_ratings(metric, pairs))
    views = dict(chain(finder.of_findings(), finder.of_principles(), of_ratings))
    choice, shuffled = _Choice(results), np.random.default_rng(manifest.settings.seed).permutation(len(failed))
    failures_first = shuffled[np.argsort(~failed[shuffled], kind="stable")]
    for of_a_view, of_a_mark in ((_FIRST_OF_A_VIEW, 1), (_OF_A_VIEW, _OF_A_MARK)):
        sides = [side.rows for view in views.values() for side in view.sides]
        choice.add(rows[at] for at in range(of_a_view) for rows in sides if at < len(rows))
        for mark in _marks(scored.summary, finder) if len(failed) > _MOST_REPLIES else ():
            if (wanted := of_a_mark - np.count_nonzero(mark & choice.mask)) > 0:
                choice.add(failures_first[(mark & ~choice.mask)[failures_first]][:wanted].tolist())
    choice.add(failures_first.tolist())
    exhibits, examples = (_exhibits(scored, rows) for rows in (choice.rows, _box_examples(results)))
    folder = known_folder(manifest.corpus) if images else None
    hashes = list(dict.fromkeys(one.case.item.image_sha256 for one in (*examples, *exhibits)))
    photos = find_images(folder, set(hashes[: _MOST_PHOTOS + _BOX_EXAMPLES])) if folder else ()
    return Evidence(
        exhibits,
        len(failed),
        int(failed.sum()),
        {name: _shown(view, choice.mask, results) for name, view in views.items()},
        examples,
        photos if images else None,
        {metric: list(pairs.values()) for metric, pairs in rated.items()},
    )


def _exhibits(scored: ScoredRun, rows: Iterable[int]) -> list[Exhibit]:
    return [exhibit(case, scored.results.columns) for case in item_results(scored, rows)]


def _marks(summary: RunSummary, finder: Views) -> Iterator[Mask]:
    """The rows of each slice that a chart can have a mark for, the widest first."""
    slices = dict.fromkeys((s.task, tuple(s.slice.items())) for s in summary.scores if BY not in s.slice)
    for task, within in sorted(slices, key=lambda key: len(key[1])):
        yield finder.where({"task": task, **dict(within)})


def _shown(view: RowView, chosen: Mask, results: Results) -> View:
    """Only a beginning of each side, since the other rows that the page holds would put it out of proportion."""
    kept = [list(takewhile(lambda row: chosen[row], side.rows)) for side in view.sides]
    if view.paired:
        kept = [rows[: min(map(len, kept))] for rows in kept]
    words, values = view.measure.words, view.measure.values
    sides = [
        Side(side.heading, side.size, [(results.items[row].id, words(float(values[row]))) for row in rows])
        for side, rows in zip(view.sides, kept, strict=True)
    ]
    return View(view.title, sides, view.order, view.paired)


def _rated(scored: ScoredRun) -> dict[str, Mapping[int, tuple[float, float]]]:
    """By metric and row: people's score and the judges'."""
    rated: dict[str, Mapping[int, tuple[float, float]]] = {}
    for result in scored.rubric_results:
        column, ratings = scored.results.columns[result.rubric.score_name], human_fractions(scored.run, result)
        rows = [row for row in ratings if column.measured[row]]
        if rows:
            rated[column.metric.name] = {row: (float(np.mean(ratings[row])), float(column.values[row])) for row in rows}
    return rated


def _box_examples(results: Results) -> list[int]:
    """Rows evenly spaced from the best overlap to the worst."""
    drawn = sorted(
        (-reading.overlap.scores()["mean_iou"], results.items[row].id, row)
        for row, reading in enumerate(results.readings)
        if reading and reading.overlap
    )
    return [drawn[round(at)][2] for at in np.linspace(0, len(drawn) - 1, min(_BOX_EXAMPLES, len(drawn)))]
