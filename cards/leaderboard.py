"""A leaderboard in the terminal, and as HTML, Markdown, CSV, LaTeX or JSON."""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from humanscope.cards.changes import gap_text, rank_text, score_text, size
from humanscope.cards.table import Table
from humanscope.cards.templating import render, template_text
from humanscope.errors import InputError
from humanscope.formatting import amount, interval, plural
from humanscope.io.spreadsheets import sheet_bytes
from humanscope.progress import printable
from humanscope.schema.comparison import LEADERBOARD_FILE, Entry, Leaderboard, Place, ScoreColumn, ScoreTable
from humanscope.schema.measure import Better
from humanscope.storage.files import json_line, write_atomically

_RANKS = (
    "A rank's range holds every rank that the differences beyond chance leave open. The overall rank is that of the "
    "mean of the principles' ranks. Scores have 95% intervals."
)
_FAIRNESS = (
    "The Fairness rank puts models with no gap found first, and the others in the order of their largest gap in any "
    "measure. Mean accuracy, the paper's Fairness score, only breaks ties. A model that guesses has no gap."
)
_NO_GROUPS = "No model's gaps are known, so the Fairness rank is by mean accuracy alone, which can hide any gap."
_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}
ENDINGS = (".html", ".md", ".csv", ".tex", ".json")
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    # At the start of a row, a bare bracket or star would be read as an option of the line break before it.
    **{mark: f"{{{mark}}}" for mark in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "\ufffd": "?",
}


@dataclass(frozen=True)
class Shown:
    """One cell."""

    text: str
    details: tuple[str, ...] = ()
    order: float | str | None = None
    """What it is sorted by. A cell with none goes last."""
    is_bad: bool = False

    def line(self) -> str:
        return self.text + (f" ({'; '.join(self.details)})" if self.details else "")


@dataclass(frozen=True)
class Heading:
    title: str
    better: Better = None
    is_score: bool = False

    @property
    def text(self) -> str:
        return self.title + _ARROWS[self.better] * self.is_score


@dataclass(frozen=True)
class Grid:
    layout: str
    title: str
    headings: list[Heading]
    rows: list[list[Shown]]
    notes: list[str]

    def table(self) -> Table:
        rows = [[cell.line() for cell in row] for row in self.rows]
        return Table(self.title, [heading.text for heading in self.headings], rows, slice(0), self.notes)

    def narrow_tables(self, most: int) -> Iterator[Table]:
        """With at most this many columns beside the model's."""
        starts = range(1, len(self.headings), most)
        for start in starts:
            kept = [0, *range(start, min(start + most, len(self.headings)))]
            rows = [["\n".join((row[at].text, *row[at].details)) for at in kept] for row in self.rows]
            title, notes = self.title + ", continued" * (start > 1), self.notes * (start == starts[-1])
            yield Table(title, [self.headings[at].text for at in kept], rows, slice(0), notes)


def board_title(board: Leaderboard) -> str:
    scope = f"{plural(board.n_items, 'item')}, {plural(board.n_images, board.unit)}"
    return f"Leaderboard: {len(board.entries)} models on {board.corpus} ({scope})"


def grids(board: Leaderboard, layout: str | None) -> list[Grid]:
    return [_grid(board, table) for table in board.tables_of(layout)]


def board_rows(board: Leaderboard, layout: str) -> Iterator[dict[str, Any]]:
    """A row for each model. Rates are fractions."""
    for entry in board.entries:
        row: dict[str, Any] = {"name": entry.name, "model": entry.model}
        for table in board.tables_of(layout):
            row |= _place_cells("" if layout == "principles" else f"{table.key}/", table.places.get(entry.name))
            row |= _place_cells("fairness_", entry.fairness) | _gap_cells(entry) if layout == "principles" else {}
            for column in table.columns:
                cell = column.cells.get(entry.name)
                low, high = (cell and cell.ci) or (None, None)
                row |= {column.key: cell and cell.value, f"{column.key}_ci_low": low, f"{column.key}_ci_high": high}
                row |= _place_cells(f"{column.key}_", column.places.get(entry.name))
        yield row


def _grid(board: Leaderboard, table: ScoreTable) -> Grid:
    main, entries, notes = table.layout == "principles", board.entries, table.notes
    if table.places:
        entries = sorted(entries, key=lambda entry: table.places[entry.name].rank)
    columns = [(Heading("Model"), [_model(entry) for entry in entries])]
    if table.places:
        ranks = [_rank(table.places[entry.name]) for entry in entries]
        columns.append((Heading("Overall rank" if main else "Rank", "lower"), ranks))
    if main:
        columns.append((Heading("Largest gap", "lower"), list(map(_largest_gap, entries))))
        columns.append((Heading("Worst group"), list(map(_worst_group, entries))))
        columns.append((Heading("Fairness rank", "lower"), [_rank(entry.fairness) for entry in entries]))
        known = any(entry.gaps.reason is None for entry in entries)
        notes = [_RANKS, *([_FAIRNESS if known else _NO_GROUPS] if entries[0].fairness else []), *notes]
    for column in table.columns:
        cells = [_score(column, entry.name, is_principle=main) for entry in entries]
        columns.append((Heading(column.title, column.better, is_score=True), cells))
    rows = [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]
    return Grid(table.layout, table.title, [heading for heading, _ in columns], rows, notes)


def _model(entry: Entry) -> Shown:
    details = (entry.model,) * (entry.model != entry.name) + ("incomplete",) * (not entry.complete)
    return Shown(entry.name, details, entry.name)


def _rank(place: Place | None) -> Shown:
    if place is None:
        return Shown("–")
    best, worst = place.rank_range
    return Shown(str(place.rank), (f"{best} to {worst}",) * (best != worst), place.rank)


def _largest_gap(entry: Entry) -> Shown:
    own = entry.gaps
    if own.found:
        gap = own.largest
        details = (gap.title.lower(), *([interval(gap)] if gap.ci else []))
        return Shown(size(gap.value, gap.unit), details, gap.size, is_bad=True)
    if own.reason:
        return Shown("unknown", (own.reason,))
    return Shown(gap_text(own), (f"could miss {size(own.could_miss, None)}",) if own.could_miss else (), 0)


def _worst_group(entry: Entry) -> Shown:
    if not entry.gaps.found:
        return Shown("–")
    gap = entry.gaps.found[0]
    doubt = () if gap.has_direction else ("differs, and may not be worse off",)
    return Shown(gap.group, (gap.grouping, gap.title.lower(), *doubt), gap.group)


def _score(column: ScoreColumn, name: str, *, is_principle: bool) -> Shown:
    if (cell := column.cells.get(name)) is None:
        return Shown("–")
    details = [interval(cell, column.unit)] * bool(cell.ci)
    details += [rank_text(place.rank, place.rank_range)] if (place := column.places.get(name)) else []
    return Shown(score_text(cell) if is_principle else amount(cell.value, column.unit), tuple(details), cell.value)


def _place_cells(prefix: str, place: Place | None) -> dict[str, int]:
    names = (f"{prefix}rank", f"{prefix}rank_best", f"{prefix}rank_worst")
    return dict(zip(names, (place.rank, *place.rank_range), strict=True)) if place else {}


def _gap_cells(entry: Entry) -> dict[str, Any]:
    first, gap = (entry.gaps.found[0], entry.gaps.largest) if entry.gaps.found else (None, None)
    low, high = (gap and gap.ci) or (None, None)
    return {
        "largest_gap": gap and gap.value,
        "largest_gap_ci_low": low,
        "largest_gap_ci_high": high,
        "largest_gap_unit": gap and (gap.unit or "fraction"),
        "largest_gap_in": gap and f"{gap.task}/{gap.metric}",
        "largest_gap_by": gap and gap.grouping,
        "worst_group": first and first.group,
        "worst_group_in": first and first.title,
        "gap_could_miss": entry.gaps.could_miss,
        "gap_unknown": entry.gaps.reason,
        "complete": entry.complete,
    }


def check_destination(out: Path) -> None:
    if out.suffix and out.suffix.lower() not in ENDINGS and not out.is_dir():
        raise InputError(f"{out} should end in {', '.join(ENDINGS)}, or be a folder, which gets all of them.")


def write_leaderboard(board: Leaderboard, out: Path, layout: str | None = None) -> None:
    """The ending decides the format. A folder gets every format."""
    check_destination(out)
    whole = out.is_dir() or not out.suffix
    paths = [(out / LEADERBOARD_FILE).with_suffix(ending) for ending in ENDINGS] if whole else [out]
    for path, content in [(path, leaderboard_bytes(board, path.suffix.lower(), layout)) for path in paths]:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, [content])


def leaderboard_bytes(board: Leaderboard, ending: str, layout: str | None = None) -> bytes:
    """Without a layout, a CSV file has the principles, and the others have every table."""
    if ending == ".json":
        return json_line(board.model_dump(mode="json"), indent=1)
    if ending == ".csv":
        rows = list(board_rows(board, layout or "principles"))
        return sheet_bytes(list(rows[0]), [list(row.values()) for row in rows])
    shown, title = grids(board, layout), board_title(board)
    if ending == ".html":
        script = template_text("leaderboard.js")
        script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        text = render("leaderboard.html", title=title, board=board, grids=shown, script=script, script_hash=script_hash)
    elif ending == ".md":
        text = render("leaderboard.md", title=title, board=board, tables=[grid.table() for grid in shown])
    else:
        lines = [line for grid in shown for line in _latex_table(grid, f"{title}.", board.cautions)]
        text = "\n".join([r"% Needs \usepackage{booktabs,adjustbox}.", *lines, ""])
    return text.encode("utf-8", "replace")


def latex_text(text: str) -> str:
    """One line with no markup. Two hyphens stay two."""
    parts = re.split("(?<=-)(?=-)", printable(" ".join(text.split())))
    return "{}".join("".join(_LATEX.get(letter, letter) for letter in part) for part in parts)


def _latex_table(grid: Grid, title: str, cautions: list[str]) -> Iterator[str]:
    yield from ("", r"\begin{table*}", r"\centering")
    yield rf"\caption{{{latex_text(f'{grid.title}. {title}')}}}"
    yield from (r"\begin{adjustbox}{max width=\linewidth}", rf"\begin{{tabular}}{{{'l' * len(grid.headings)}}}")
    yield from (r"\toprule", " & ".join(latex_text(heading.text) for heading in grid.headings) + r" \\", r"\midrule")
    for row in grid.rows:
        yield " & ".join(map(_latex_cell, row)) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}")
    if notes := " ".join([*cautions, *grid.notes]):
        yield rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {latex_text(notes)}}}"
    yield r"\end{table*}"


def _latex_cell(cell: Shown) -> str:
    details = rf" {{\scriptsize ({latex_text('; '.join(cell.details))})}}" if cell.details else ""
    return latex_text(cell.text) + details
