"""All scores of a set of outcomes."""

from collections.abc import Mapping, Sequence

from humanscope.core.estimates import codes
from humanscope.core.items import TASK_NAMES
from humanscope.core.scores import Judged, Score, Scores
from humanscope.metrics.answers import rows_by
from humanscope.tasks.reading import Outcome
from humanscope.tasks.registry import RESILIENCE
from humanscope.tasks.scoring.groups import group_scores, with_correction
from humanscope.tasks.scoring.languages import language_scores
from humanscope.tasks.scoring.means import mean_scores
from humanscope.tasks.scoring.principles import principles
from humanscope.tasks.scoring.retention import retention_scores
from humanscope.tasks.scoring.sheet import Sheet


def aggregate(
    outcomes: Sequence[Outcome], *, box_convention: str, seed: int = 0, judging: Mapping[str, Judged] | None = None
) -> Scores:
    outcomes = sorted(outcomes, key=lambda outcome: outcome.item.id)
    # Images are numbered across tasks, so that a principle's interval sees what its tasks share.
    images = codes(outcome.item.image_id for outcome in outcomes)
    rows = rows_by([outcome.item.task for outcome in outcomes])
    sheets = [
        Sheet(task, [outcomes[row] for row in rows[task]], images[rows[task]], judging or {})
        for task in TASK_NAMES
        if task in rows
    ]
    scores: list[Score] = []
    for sheet in sheets:
        scores += [*mean_scores(sheet), *language_scores(sheet), *group_scores(sheet, seed)]
        if sheet.task == RESILIENCE:
            scores += retention_scores(sheet)
    scores = with_correction(scores)
    return Scores(
        scores=scores,
        principles=principles(sheets, scores),
        n_items=len(outcomes),
        n_missing=sum(outcome.reading is None for outcome in outcomes),
        box_convention=box_convention,
    )
