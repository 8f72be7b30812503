"""A corpus from a user's own table and images."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from humanscope.dataset_scripts.answer_options import answer_index, read_options
from humanscope.dataset_scripts.source import Entry, Log, Options, PhotoReader, Source, require_path
from humanscope.errors import InputError, brief
from humanscope.io.corpus import Provenance
from humanscope.io.table_formats import MemoryTable, TableSource
from humanscope.io.tables import IMAGE_ALIASES, Row, cell_text, column_name, read_table
from humanscope.schema.item import CONTEXT_PREFIX, GROUP_PREFIX, OPTION_LABELS, Box, Item, attribute_name, label
from humanscope.schema.labels import group_key, language_name
from humanscope.schema.licenses import license_name
from humanscope.storage.files import image_name
from humanscope.tasks.definition import TASKS

ALIASES = {
    **IMAGE_ALIASES,
    **dict.fromkeys(("choices", "option"), "options"),
    **{"prompt": "question", "answers": "answer", "licence": "license", "bbox": "boxes", "box": "boxes"},
}
_LONGEST_CONTEXT = 100
_OPTION_COLUMNS = [[f"{prefix}{letter}" for letter in OPTION_LABELS.lower()] for prefix in ("option_", "")]
_READ = {
    *("image", "question", "answer", "options", "boxes", "id", "image_id", "task", "rationale", "attribute"),
    *("language", "variant", "perturbation", "severity", "pair_id", "label_source", "license", "credit"),
    *(name for names in _OPTION_COLUMNS for name in names),
}


def read(location: str | TableSource | None, options: Options, log: Log, *, keep_others: bool = False) -> Source:
    if not isinstance(table := location, MemoryTable):
        table = require_path(str(table or ""), "a CSV, TSV, xlsx, JSON Lines or Parquet file")
    provenance = Provenance(table.stem, f"Questions about images, from the table {table.name}.")
    rows, photos = read_table(table, ("image",), ALIASES, options.columns), PhotoReader(options.images or table.parent)
    return Source(provenance, entries(rows, photos, log, options.task, keep_others=keep_others))


def entries(
    rows: Iterable[Row], photos: PhotoReader, log: Log, default_task: str | None = None, *, keep_others: bool = False
) -> Iterator[Entry]:
    """`keep_others` keeps the columns that we have no use for as context, in a corpus that is never published."""
    used: dict[str, int] = {}
    has_questions = has_references = False
    for count, row in enumerate(rows, 1):
        # A blank among questions or answers is a slip, and not a wish to go without.
        has_questions, has_references = (
            has_questions or "question" in row.cells,
            has_references or "answer" in row.cells,
        )
        task = column_name(row.text("task")) or default_task
        if has_references and not has_questions and not task:
            raise InputError(f"{row.path} has no column 'question'. Found: {brief(', '.join(row.cells))}.")
        others = [
            name for name in row.cells if name not in _READ and not name.startswith((GROUP_PREFIX, CONTEXT_PREFIX))
        ]
        for name in (name for name in others if cell_text(row.cells[name])):
            log.notes[f"column {name!r} is not used (a column of group labels must start with group_)"] += 1
        with log.row(row.place):
            photo = photos.read(row.cells["image"])
            image = row.cells["image"]
            image_id = row.text("image_id") or (
                image_name(image.strip()) if isinstance(image, str) else photo.sha256[:16]
            )
            item = _item(row, row.text("id") or str(count), image_id, task, has_references=has_references)
            if has_questions and not item.question and TASKS[item.task].needs_question:
                raise InputError("the question is blank.")
            context = row.texts(CONTEXT_PREFIX)
            if keep_others:
                context |= {
                    CONTEXT_PREFIX + n: cell_text(cell)
                    for n in others
                    if isinstance(cell := row.cells[n], str | int | float)
                }
            keys = {
                name: key
                for name, text in context.items()
                if len(text) <= _LONGEST_CONTEXT and (key := group_key(text))
            }
            item = replace(item, groups=log.labels.read(row.texts(GROUP_PREFIX)), context=keys)
            if used.setdefault(item.id, row.number) != row.number:
                raise InputError(f"the id {item.id!r} is already used in row {used[item.id]}.")
            yield Entry.of(item, photo)


def _item(row: Row, item_id: str, image_id: str, task: str | None, *, has_references: bool) -> Item:
    options = _options(row)
    boxes = read_boxes(row.cells.get("boxes") or (row.cells.get("answer") if task == "grounding" else None))
    task = task or ("choice" if options else "grounding" if boxes else "identity" if has_references else "describe")
    if row.text("severity") and not (row.text("severity").isdecimal() and len(row.text("severity")) < 4):
        raise InputError(f"the severity {row.text('severity')!r} is not a small whole number.")
    item = Item(
        id=item_id,
        task=task,
        image_id=image_id,
        question=row.text("question"),
        options=options,
        boxes=boxes,
        rationale=row.text("rationale") or None,
        attribute=attribute_name(row.text("attribute")),
        language=language_name(row.text("language") or "english"),
        variant=label(row.text("variant")) or TASKS[task].default_variant,
        perturbation=label(row.text("perturbation")) or None,
        severity=int(row.text("severity")) if row.text("severity") else None,
        pair_id=row.text("pair_id") or None,
        label_source=row.text("label_source") or "unknown",
        license=license_name(row.text("license")),
        credit=row.text("credit") or None,
    )
    if len(options) > 1:
        index = answer_index(row.text("answer"), options[: len(OPTION_LABELS)])
        return replace(item, answer_index=index, answers=(options[index],))
    return item if boxes else replace(item, answers=read_answers(row.cells.get("answer")))


def _options(row: Row) -> tuple[str, ...]:
    spread = next((names for names in _OPTION_COLUMNS if names[0] in row.cells and names[1] in row.cells), [])
    return read_options(row.cells.get("options") or [row.text(name) for name in spread])


def read_answers(cell: object) -> tuple[str, ...]:
    if isinstance(cell, str) and cell.lstrip().startswith(('["', "['")):
        cell = list(read_options(cell))
    entries = cell if isinstance(cell, list) else cell_text(cell).split("|")
    if isinstance(cell, dict) or any(isinstance(entry, list | dict) for entry in entries):
        raise InputError(f"the answer {brief(repr(cell), 80)} is not a text or a list of texts.")
    return tuple(filter(None, map(cell_text, entries)))


def read_boxes(cell: object) -> tuple[Box, ...]:
    try:
        parts: Any = [json.loads(f"[{part}]") for part in cell.split("|")] if isinstance(cell, str) else [cell or []]
        while any(part and isinstance(part[0], list) for part in parts):
            parts = [inner for part in parts for inner in (part if part and isinstance(part[0], list) else [part])]
        return tuple((float(x1), float(y1), float(x2), float(y2)) for x1, y1, x2, y2 in filter(None, parts))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"the boxes {brief(repr(cell), 80)} are not [x1, y1, x2, y2] or a list of those.") from error
