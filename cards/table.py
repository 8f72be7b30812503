"""A table of plain text, for any page to draw."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    numeric: slice = field(default_factory=lambda: slice(1, None))
    """The columns that align right."""
    notes: list[str] = field(default_factory=list)
