"""A plain table of `id` and `response`."""

from collections.abc import Iterable

from humanscope.core.errors import InputError
from humanscope.core.replies import Reply
from humanscope.core.tables import Row
from humanscope.runs.importing.found import Found


def read_responses(rows: Iterable[Row], found: Found) -> None:
    """Every item of a task that the table touches is expected. A blank cell is a missing response."""
    items, tasks = {item.id: item for item in found.corpus.items}, set()
    for row in rows:
        with row.located():
            if (item := items.get(row.text("id"))) is None:
                raise InputError(f"the corpus has no id {row.text('id')!r}. Its ids look like {next(iter(items))!r}.")
            tasks.add(item.task)
            if response := row.text("response"):
                found.add(Reply(item.id, response, truncated=row.text("truncated").lower() in ("true", "1")))
            else:
                found.notes["blank responses, counted as missing"] += 1
    found.expect(item for item in items.values() if item.task in tasks)
