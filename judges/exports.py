"""A panel's scores as tables."""

from pathlib import Path

import numpy as np

from humanscope.core.sheets import write_sheet
from humanscope.fusion.scores import PanelScores
from humanscope.judges.rubric import Rubric
from humanscope.judges.verdicts import holistic, panel_mean

_COLUMNS = ("item_id", "judge", "family", "dimension", "repeat", "score", "rubric", "rubric_hash", "judge_hash")


def write_judges_table(path: Path, scores: PanelScores) -> None:
    """In the form that `humanscope fuse` reads."""
    rows = (
        (
            scores.items[row],
            judge,
            scores.families[judge],
            dimension,
            int(repeat),
            float(column[row, repeat]),
            scores.rubric,
            scores.rubric_hash,
            scores.judge_hashes[judge],
        )
        for (judge, dimension), column in scores.repeats.items()
        for row, repeat in np.argwhere(~np.isnan(column))
    )
    write_sheet(path, _COLUMNS, rows)


def write_scores_table(path: Path, scores: PanelScores, rubric: Rubric) -> None:
    """The panel's mean verdict for each item, from 0 to 1. It is blank where a judgment is missing."""
    verdicts = holistic(scores)
    means = panel_mean(list(verdicts.values()), len(scores.items))
    rows = (
        (item, None if np.isnan(mean) else round(rubric.fraction(float(mean)), 6), rubric.label, " + ".join(verdicts))
        for item, mean in zip(scores.items, means, strict=True)
    )
    write_sheet(path, ("item_id", "score", "rubric", "judges"), rows)
