"""A gap: how far apart groups are on one measure, and whether that is beyond chance."""

from humanscope.storage.records import Record


class DesignColumns(Record):
    """The columns that make a run's design, each under the full name that `Item.cell` takes."""

    units: tuple[str, ...] = ()
    """Rows that share a value in any of these count as one."""
    matched_by: str | None = None
    adjust_for: tuple[str, ...] = ()
