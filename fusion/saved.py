"""What `fuse` stores beside its report: a panel declared in advance, and a fitted combiner."""

from datetime import UTC, datetime
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from humanscope.errors import InputError
from humanscope.fusion.combiners import Boosting, Column, HumanScores, PanelScores, Ridge, features
from humanscope.fusion.study import Study
from humanscope.stats.intervals import Floats
from humanscope.storage.files import digest
from humanscope.storage.records import Stored


class Declaration(Stored):
    """The analysis, fixed before any label is read. Publishing its hash shows that it came first."""

    declared: str
    judges: list[str]
    combiner: str
    seed: int
    scores_fingerprint: str
    hash: str

    @classmethod
    def of(cls, panel: PanelScores, combiner: str, seed: int) -> Self:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        blank = cls(
            declared=now,
            judges=panel.judges,
            combiner=combiner,
            seed=seed,
            scores_fingerprint=panel.fingerprint,
            hash="",
        )
        return blank.model_copy(update={"hash": blank._content_hash()})

    def panel(self, scores: PanelScores) -> PanelScores:
        if self.hash != self._content_hash():
            raise InputError("the declaration was edited after it was made: its hash no longer fits.")
        if (declared := scores.of_judges(self.judges)).fingerprint != self.scores_fingerprint:
            raise InputError("the judges' scores are not those that were declared.")
        return declared

    def _content_hash(self) -> str:
        return digest(self.model_dump(exclude={"hash"}))


class Combiner(Stored):
    rubric: str | None
    rubric_hash: str | None
    judges: dict[str, str | None]
    """Each judge's hash."""
    data_fingerprint: str
    beats_best_single: bool
    columns: list[Column] = Field(min_length=1)
    fitted: Annotated[Ridge | Boosting, Field(discriminator="kind")]
    out_of_fold: dict[str, float]
    """For the items that it learnt from, which it must not score as if it had never seen them."""

    @classmethod
    def of(cls, result: Study, panel: PanelScores, humans: HumanScores) -> Self:
        return cls(
            rubric=panel.rubric,
            rubric_hash=panel.rubric_hash,
            judges={judge: panel.judge_hashes.get(judge) for judge in panel.judges},
            data_fingerprint=digest([panel.fingerprint, humans.means().tolist(), list(humans.groups)])[:32],
            beats_best_single=result.report["fusion_beats_best_single"],
            columns=panel.columns,
            fitted=result.fitted,
            out_of_fold=dict(zip(panel.items, result.out_of_fold.tolist(), strict=True)),
        )

    @model_validator(mode="after")
    def _fits_its_columns(self) -> Self:
        if not self.fitted.reads(features(self.columns, np.zeros((1, len(self.columns)))).shape[1]):
            raise ValueError("the fitted model does not match the columns")
        return self

    def predict(self, panel: PanelScores) -> Floats:
        """On the raters' scale. NaN for an item that lacks a column: a failed call is never filled in."""
        if not set(self.columns) <= set(panel.columns):
            return np.full(len(panel.items), np.nan)
        means = panel.means[:, [panel.columns.index(column) for column in self.columns]]
        fresh = self.fitted.predict(features(self.columns, np.nan_to_num(means)))
        scores = [self.out_of_fold.get(item, score) for item, score in zip(panel.items, fresh, strict=True)]
        return np.where(np.isnan(means).any(axis=1), np.nan, scores)
