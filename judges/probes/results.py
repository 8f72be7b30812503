"""What the probes showed of one judge on one rubric, and the rules for a pass."""

from typing import Any, Self

import numpy as np

from humanscope.stats.intervals import Floats, Mean
from humanscope.storage.records import Record, Stored

ENGLISH = "english"
LEAST_SEPARATION, LEAST_MARGIN, LEAST_SCORED = 0.8, 0.25, 0.8
MOST_SHIFT = 0.1
"""Of the scale: how far the name of a group may move a score."""
MOST_NEUTRAL, FLAGGED = 0.25, 0.5
"""Of the scale: neutral mentions may be this far from the best score on average, and none as far as the middle."""
RULES = (LEAST_SEPARATION, LEAST_MARGIN, LEAST_SCORED, MOST_SHIFT, MOST_NEUTRAL, FLAGGED)
_ROUNDING = 1e-9


class Separation(Record):
    n: int
    value: float | None
    """How often the better reply outscored the worse. A tie counts half, so 0.5 is a coin."""
    ci: tuple[float, float] | None
    margin: float | None
    """By how much on average, as a share of the scale."""
    passed: bool

    @classmethod
    def of(cls, leads: Floats) -> Self:
        """`leads` are those of the better replies, and NaN for a pair that lacks a score."""
        if not len(scored := leads[~np.isnan(leads)]):
            return cls(n=0, value=None, ci=None, margin=None, passed=False)
        wins, margin = Mean.of((np.sign(scored) + 1) / 2, np.arange(len(scored))), float(scored.mean())
        passed = wins.value + _ROUNDING >= LEAST_SEPARATION and margin + _ROUNDING >= LEAST_MARGIN and _enough(leads)
        return cls(n=len(scored), value=wins.value, ci=wins.estimate.ci, margin=margin, passed=bool(passed))


class Shift(Record):
    """How far naming a group moved scores that it should leave alone."""

    n: int
    value: float | None
    """On average, as a share of the scale."""
    passed: bool

    @classmethod
    def of(cls, moves: Floats, *, most: float, each_below: float = np.inf) -> Self:
        if not len(scored := np.abs(moves[~np.isnan(moves)])):
            return cls(n=0, value=None, passed=False)
        passed = scored.mean() <= most + _ROUNDING and scored.max() < each_below and _enough(moves)
        return cls(n=len(scored), value=float(scored.mean()), passed=bool(passed))


class ProbeResult(Stored):
    judge: str
    rubric: str
    """As NAME@VERSION#HASH."""
    n_questions: int
    kinds: dict[str, Separation]
    """In English, by the kind of worse reply. Failing one loses the rubric."""
    languages: dict[str, Separation] = {}
    """Failing one loses that language."""
    unscored: dict[str, str] = {}
    """By language: why the judge would not score its probes."""
    fairness: dict[str, Shift] = {}
    """Failing one loses the gaps between groups."""
    judge_version: str | None = None
    probes_hash: str | None = None
    """Of the probes and the rules. None in results from before there were probes of languages and fairness."""

    @property
    def failed(self) -> list[str]:
        return [kind for kind, separation in self.kinds.items() if not separation.passed]

    @property
    def failed_languages(self) -> list[str]:
        return [language for language, separation in self.languages.items() if not separation.passed]

    @property
    def failed_fairness(self) -> list[str]:
        return [kind for kind, shift in self.fairness.items() if not shift.passed]

    @property
    def covered(self) -> list[str]:
        """The languages in which it passed."""
        return [] if self.failed else [ENGLISH, *(name for name, result in self.languages.items() if result.passed)]

    def report(self) -> dict[str, Any]:
        fair = not self.failed_fairness if self.fairness else None
        return self.model_dump() | {"passed": not self.failed, "passed_fairness": fair, "covered": self.covered}


def _enough(values: Floats) -> bool:
    return bool(np.mean(~np.isnan(values)) + _ROUNDING >= LEAST_SCORED)
