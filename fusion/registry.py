"""The combiners that a study can name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from humanscope.fusion.combiners import Fit, fit_boosting, fit_ridge
from humanscope.fusion.nonnegative_stacking import fit_cautious


@dataclass(frozen=True)
class CombinerKind:
    for_verdicts: Callable[[int], Fit]
    """Takes the number of leading columns that are judges' verdicts."""
    ranks_by_fit: bool = False
    """Its study ranks each item within the fit that held it out, where others rank the folds' scores as one list.

    One list charges a combiner for its folds' intercepts, so even a judge passed through unchanged seems to lose.
    """


COMBINERS = {
    "cautious": CombinerKind(lambda verdicts: partial(fit_cautious, verdicts=verdicts), ranks_by_fit=True),
    "ridge": CombinerKind(lambda _: fit_ridge),
    "boosting": CombinerKind(lambda _: fit_boosting),
}
DEFAULT_COMBINER = "cautious"
