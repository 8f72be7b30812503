"""Logistic regression over blocks of columns, such as an embedding beside a few single signals."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit

from humanscope.stats.intervals import Floats
from humanscope.storage.records import Record

_DIGITS = 4


class Logistic(Record):
    kind: Literal["logistic"] = "logistic"
    intercept: float
    weights: list[float]

    def predict(self, columns: Floats) -> Floats:
        return np.asarray(expit(columns @ np.array(self.weights) + self.intercept))


def fit_logistic(blocks: Sequence[Floats], target: Floats, weights: Floats, penalty: float) -> Logistic:
    """Targets lie from 0 to 1. Each block is scaled to a total variance of 1, so a wide one gains nothing by that."""
    from sklearn.linear_model import LogisticRegression

    columns = np.hstack(blocks)
    spread = np.concatenate([np.full(block.shape[1], np.sqrt(block.var(axis=0).sum()) or 1) for block in blocks])
    centre = columns.mean(axis=0)
    # A target between 0 and 1 is a yes and a no that share the row's weight.
    shares = np.concatenate([weights * target, weights * (1 - target)])
    rows, answers = np.tile(np.arange(len(target)), 2)[shares > 0], np.repeat([1, 0], len(target))[shares > 0]
    fitted = LogisticRegression(C=1 / penalty, max_iter=1000)
    fitted.fit(((columns - centre) / spread)[rows], answers, sample_weight=shares[shares > 0])
    slopes = (fitted.coef_[0] / spread).round(_DIGITS)
    return Logistic(intercept=round(float(fitted.intercept_[0] - centre @ slopes), _DIGITS), weights=slopes.tolist())
