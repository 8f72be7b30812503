"""Reads judges' scores, people's ratings and the items' groups from tables, those of EVA and PARA among them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePosixPath
from statistics import fmean

import numpy as np

from humanscope.errors import InputError
from humanscope.fusion.combiners import OVERALL, Column, HumanScores, PanelScores
from humanscope.io.table_formats import TableSource
from humanscope.io.tables import Row, column_name, read_table
from humanscope.schema.item import label
from humanscope.schema.labels import one_spelling

Rating = tuple[str, str, float]
"""An item, a dimension and a score."""
_ALIASES = {"id": "item_id", "item": "item_id", "rating": "score"}


@dataclass(frozen=True)
class _Format:
    image: str
    marks: tuple[str, ...]
    dimensions: Mapping[str, tuple[str, ...]]
    """Ours, and the columns whose mean it is."""


_EVA = {
    "overall": ("score",),
    "light_colour": ("visual",),
    "composition": ("composition",),
    "technical_quality": ("quality",),
    "content": ("semantic",),
}
_PARA = {
    "overall": ("aestheticscore",),
    "light_colour": ("lightscore", "colorscore"),
    "composition": ("compositionscore",),
    "technical_quality": ("qualityscore",),
    "content": ("contentscore",),
    "depth": ("dofscore",),
}
_FORMATS = (
    _Format("image_id", ("user_id", "score"), _EVA),
    _Format("imagename", ("aestheticscore",), _PARA),
    _Format(
        "imagename",
        ("aestheticscore_mean",),
        {ours: tuple(f"{n}_mean" for n in names) for ours, names in _PARA.items()},
    ),
)


def photo_ratings(path: TableSource) -> Iterator[Rating] | None:
    """None for a file of another kind. An item is the photograph's file name without its ending."""
    for known in _FORMATS:
        rows = read_table(path, (known.image, *known.marks))
        try:
            first = next(rows)
        except InputError:
            continue
        return (rating for row in chain([first], rows) for rating in _photo_ratings(row, known))
    return None


def _photo_ratings(row: Row, known: _Format) -> Iterator[Rating]:
    with row.located():
        item = PurePosixPath(row.text(known.image)).stem
        for dimension, columns in known.dimensions.items():
            scores = [score for score in map(row.value, columns) if score is not None]
            if scores:
                yield item, dimension, fmean(scores)


def read_judges(path: TableSource) -> PanelScores:
    """A blank score is missing, as an absent row is."""
    cells: defaultdict[Column, dict[tuple[str, str], float]] = defaultdict(dict)
    facts: dict[tuple[str, str], str] = {}
    judge_name = one_spelling()
    for row in read_table(path, ("item_id", "judge", "score"), _ALIASES):
        with row.located():
            judge, score = judge_name(_filled(row, "judge")), row.value("score")
            for name, owner in (("family", judge), ("judge_hash", judge), ("rubric", ""), ("rubric_hash", "")):
                if (fact := label(row.text(name))) and facts.setdefault((name, owner), fact) != fact:
                    raise InputError(f"{name} is {fact!r} here and {facts[name, owner]!r} in an earlier row.")
            place, column = (_filled(row, "item_id"), row.text("repeat")), (judge, _dimension(row))
            if score is not None and cells[column].setdefault(place, score) != score:
                raise InputError("a second, different score for this item, judge, dimension and repeat.")
    if not cells:
        raise InputError(f"{path} has no score.")
    items = {item: at for at, item in enumerate(sorted({item for column in cells.values() for item, _ in column}))}
    repeats = {}
    for column, scores in cells.items():
        names = {name: at for at, name in enumerate(sorted({repeat for _, repeat in scores}))}
        repeats[column] = np.full((len(items), len(names)), np.nan)
        for (item, repeat), score in scores.items():
            repeats[column][items[item], names[repeat]] = score
    judges = sorted({judge for judge, _ in cells})
    hashes = {judge: facts["judge_hash", judge] for judge in judges if ("judge_hash", judge) in facts}
    families = {judge: facts.get(("family", judge), judge) for judge in judges}
    return PanelScores(
        list(items), repeats, families, facts.get(("rubric", "")), facts.get(("rubric_hash", "")), hashes
    )


def join_humans(
    panel: PanelScores, humans: TableSource, items: TableSource | None
) -> tuple[PanelScores, HumanScores, int]:
    """The items that have both judges' scores and an overall rating, and the number of rated items that have not."""
    ratings: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for item, dimension, score in photo_ratings(humans) or _ratings(humans):
        ratings[dimension][item].append(score)
    if OVERALL not in ratings:
        raise InputError(f"{humans} has no rating of the dimension {OVERALL!r}. Found: {', '.join(ratings) or 'none'}.")
    rated = ratings[OVERALL]
    rows = [row for row, item in enumerate(panel.items) if item in rated]
    if not rows:
        raise InputError(
            f"no item has both ratings and judges' scores. {humans} has {min(rated)!r}; the judges, {panel.items[0]!r}."
        )
    panel = panel.of_items(rows)
    by_dimension = {name: [sorted(scores.get(item, ())) for item in panel.items] for name, scores in ratings.items()}
    groups, systems = _items(items, panel) if items else (list(panel.items), None)
    return panel, HumanScores(by_dimension, groups, systems), len(rated) - len(rows)


def _ratings(path: TableSource) -> Iterator[Rating]:
    seen: dict[tuple[str, str, str], int] = {}
    for row in read_table(path, ("item_id", "score"), _ALIASES):
        with row.located():
            item, rater, dimension = _filled(row, "item_id"), row.text("rater"), _dimension(row)
            if (score := row.value("score")) is None:
                continue
            if rater and seen.setdefault(key := (item, label(rater), dimension), row.number) != row.number:
                raise InputError(f"{rater} has already rated this in row {seen[key]}.")
            yield item, dimension, score


def _items(path: TableSource, panel: PanelScores) -> tuple[list[str], list[str] | None]:
    listed: dict[str, tuple[str, str]] = {}
    group_name, system_name = one_spelling(), one_spelling()
    for row in read_table(path, ("item_id", "group"), _ALIASES):
        with row.located():
            facts = (group_name(_filled(row, "group")), system_name(row.text("system")))
            if listed.setdefault(_filled(row, "item_id"), facts) != facts:
                raise InputError("this item has another group or system in an earlier row.")
    if absent := [item for item in panel.items if item not in listed]:
        raise InputError(f"{path} lacks {len(absent)} of the rated items, such as {absent[0]!r}.")
    systems = [listed[item][1] for item in panel.items]
    return [listed[item][0] for item in panel.items], systems if len(set(systems)) > 1 else None


def _dimension(row: Row) -> str:
    return column_name(_filled(row, "dimension")) if "dimension" in row.cells else OVERALL


def _filled(row: Row, column: str) -> str:
    if not (text := row.text(column)):
        raise InputError(f"{column} is blank.")
    return text
