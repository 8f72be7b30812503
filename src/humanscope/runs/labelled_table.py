"""Reads a table of replies that people have labelled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from humanscope.dataset_scripts.table import read_answers
from humanscope.errors import InputError, brief
from humanscope.io.table_formats import MemoryTable, TableSource
from humanscope.io.tables import IMAGE_ALIASES, Row, cell_text, is_blank, read_table
from humanscope.judges.rubric import Rubric
from humanscope.schema.item import Item
from humanscope.schema.labels import language_key, one_spelling
from humanscope.storage.files import digest, seed_for

_ALIASES = {
    **IMAGE_ALIASES,
    **dict.fromkeys(("references", "answers"), "reference"),
    **{"response": "reply", "prompt": "question", "model": "system"},
}
_COLUMNS = ("reply", "label", "id", "question", "reference", "image", "group", "language", "system", "weight", "raters")
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
Scale = tuple[float, float]


@dataclass(frozen=True)
class LabelledReply:
    row: Row
    item: Item
    """What a judge may see of the row. Its `image_id` is the row's group."""
    reply: str
    label: float
    raters: tuple[float | None, ...]
    system: str
    weight: float


@dataclass(frozen=True)
class LabelledTable:
    name: str
    replies: list[LabelledReply]
    """Their labels and ratings are fractions of `scale`."""
    scale: Scale
    binary: bool
    n_unlabelled: int

    def sample(self, limit: int | None, seed: int) -> "LabelledTable":
        """A simple random sample, which holds every smaller one of the same seed."""
        if limit is None:
            return self
        drawn = sorted(range(len(self.replies)), key=lambda position: seed_for(seed, position))[:limit]
        return replace(self, replies=[self.replies[position] for position in sorted(drawn)])


def read_labelled(
    table: TableSource, rubric: Rubric, columns: Mapping[str, str], scale: Scale | None = None
) -> LabelledTable:
    """Rows with a blank label are counted and left out. Without `scale`, labels are from 0 to 1 or on the rubric's."""
    if unknown := [name for name in columns if name not in _COLUMNS]:
        raise InputError(f"no column is read as {unknown[0]!r}. Choose from: {', '.join(_COLUMNS)}.")
    read, group_name, system_name = [], one_spelling(), one_spelling()
    for row in read_table(table, ("reply", "label"), _ALIASES, columns):
        with row.located():
            names = {"group": group_name(row.text("group")), "system": system_name(row.text("system"))}
            row = replace(row, cells={**row.cells, **names})
            # Where another column takes the place of `label`, the raters' votes are still on the table's own.
            read.append(_labelled_reply(row, with_raters="original_label" not in row.cells or "raters" in columns))
    if not (replies := [reply for reply in read if reply]):
        raise InputError(f"{table} has no label filled in.")
    unweighted = [reply.row for reply in replies if reply.row.value("weight") is None]
    if 0 < len(unweighted) < len(replies):
        raise InputError(f"{unweighted[0].place}: the weight is blank, although other rows have one.")
    # Where neither scale holds every label, the one that holds more points to the row at fault.
    scale = scale or max((0, 1), rubric.scale, key=lambda ends: sum(ends[0] <= r.label <= ends[1] for r in replies))
    replies = [_as_fractions(reply, scale, rubric) for reply in replies]
    name = table.stem
    if isinstance(table, MemoryTable):
        name += f"-{digest([(reply.reply, reply.label) for reply in replies])[:8]}"
    if columns.get("label", "label") != "label":
        name += f" ({columns['label']})"
    return LabelledTable(name, replies, scale, all(r.label in (0, 1) for r in replies), len(read) - len(replies))


def read_scale(given: str | Sequence[float] | None) -> Scale | None:
    """From `LOW,HIGH` or a pair of numbers."""
    if given is None:
        return None
    try:
        low, high = map(float, given.split(",") if isinstance(given, str) else given)
    except (TypeError, ValueError):
        low = high = 0.0
    if not 0 < high - low < float("inf"):
        raise InputError(f"the labels' scale should be the lowest and the highest label, such as 1,7, not {given!r}.")
    return low, high


def _labelled_reply(row: Row, *, with_raters: bool) -> LabelledReply | None:
    if (label := _rating(row, "label")) is None:
        return None
    if (weight := row.value("weight")) is not None and weight <= 0:
        raise InputError(f"the weight is {weight:g}, and should be above 0.")
    image = row.cells.get("image")
    item = Item(
        id=row.text("id") or str(row.number),
        task="",
        image_id=row.text("group") or (image if isinstance(image, str) and image else f"row {row.number}"),
        question=row.text("question"),
        answers=read_answers(row.cells.get("reference")),
        language=language_key(row.text("language") or "english"),
    )
    raters = _raters(row) if with_raters else ()
    return LabelledReply(row, item, row.text("reply"), label, raters, row.text("system"), weight or 1.0)


def _rating(row: Row, column: str) -> float | None:
    word = row.text(column).lower()
    return _WORDS[word] if word in _WORDS else row.value(column)


def _raters(row: Row) -> tuple[float | None, ...]:
    """From a list, or from text such as `[1, 0, null]` or `1|0|`."""
    if is_blank(cell := row.cells.get("raters")):
        return ()
    if not isinstance(cell, list):
        text = row.text("raters").strip("[]()")
        cell = re.split(r"[|;]", text) if re.search(r"[|;]", text) else re.split(r"\s*,\s*|\s+", text.strip())
    if any(isinstance(entry, list | dict) for entry in cell):
        raise InputError(f"raters should be a list of numbers, not {brief(repr(cell), 60)}.")
    entries = (replace(row, cells={"a rater's label": cell_text(entry).strip("'\"")}) for entry in cell)
    return tuple(_rating(entry, "a rater's label") for entry in entries)


def _as_fractions(reply: LabelledReply, scale: Scale, rubric: Rubric) -> LabelledReply:
    low, high = scale
    for kind, value in (("the label", reply.label), *(("a rater's label", value) for value in reply.raters)):
        if value is not None and not low <= value <= high:
            raise InputError(
                f"{reply.row.place}: {kind} {value:g} is outside the scale of {low:g} to {high:g}. Labels are all from "
                f"0 to 1, or all on {rubric.name}'s scale of {rubric.scale[0]} to {rubric.scale[1]}. "
                "Give any other scale as --label-scale LOW,HIGH."
            )
    raters = tuple(None if value is None else (value - low) / (high - low) for value in reply.raters)
    return replace(reply, label=(reply.label - low) / (high - low), raters=raters)
