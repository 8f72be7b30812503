"""A gap's measure, phrase or theme on any run's replies, by the definition that its record holds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from humanscope.analysis.events import Photos
from humanscope.analysis.groupings import Grouping
from humanscope.analysis.results import Results, TaskResults
from humanscope.metrics.parsing.text import visible
from humanscope.metrics.wording.phrases import saying
from humanscope.schema.finding import THEME, WORDING
from humanscope.schema.gap import Gap
from humanscope.stats.design import Design
from humanscope.stats.intervals import Floats, Mask


def values_of(gap: Gap, table: Results | TaskResults) -> tuple[Floats, Mask] | None:
    """By row: the value, and whether it has one. None where the table lacks the measure."""
    if gap.metric == WORDING and gap.words:
        texts = (
            "\n".join(sentence.text for sentence in meaning.sentences) if meaning else visible(response)
            for response, meaning in zip(table.responses, table.meanings, strict=True)
        )
        return np.array(saying(gap.words[0], texts), dtype=np.float64), table.answered
    if gap.theme:
        is_read = np.array([bool(meaning and not meaning.unread) for meaning in table.meanings], dtype=bool)
        return table.passages.values(THEME, table.passages.in_theme(gap.theme).astype(np.float64)), is_read
    column = table.columns.get(gap.metric)
    return (column.values, column.measured) if column and column.trusted else None


@dataclass(frozen=True, eq=False)
class Sides:
    """One group against the others, on the rows that a gap compares."""

    design: Design
    """Group 0 is the one, and group 1 the others."""
    grouping: Grouping
    photos: Photos | None
    """For a phrase or a theme, whose design has a row for each photo."""

    @classmethod
    def of(cls, gap: Gap, group: dict[str, str], groupings: Iterable[Grouping], rows: Mask) -> "Sides | None":
        """None where the groups cannot be compared on these rows."""
        whole = next((one for one in groupings if (one.by, one.topic) == (gap.by, gap.attribute)), None)
        if whole is None:
            return None
        photos = Photos.of(whole, rows) if gap.metric in (WORDING, THEME) else None
        grouping = photos.grouping if photos else whole.where(rows).comparable()
        if not grouping or (key := tuple(group.values())) not in grouping.groups:
            return None
        design = photos.design if photos else grouping.design
        return cls(design.against_rest(list(grouping.groups).index(key)), grouping, photos)

    def taken(self, values: Floats) -> Floats:
        """By row of the design, from values by row of the task."""
        if self.photos:
            return np.asarray(self.photos.present(sparse.csr_array(values[:, None])).toarray().ravel())
        return values[self.grouping.rows]
