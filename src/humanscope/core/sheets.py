"""Writes CSV files that a spreadsheet opens as text."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from humanscope.core.files import write_atomically

FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def write_sheet(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that would run as a formula gets an apostrophe, which `read_table` takes off again."""
    stream = io.StringIO()
    csv.writer(stream).writerows([_inert(cell) for cell in row] for row in (columns, *rows))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, [stream.getvalue().encode("utf-8-sig", "replace")])


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" \n").startswith(FORMULA_STARTS) else cell
