"""The trained part of the labeller: linear heads on frozen experts, and two routers. It is stored as plain JSON."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import StandardScaler

from humanscope.errors import InputError
from humanscope.schema.labels import CATEGORIES, UNKNOWN
from humanscope.stats.intervals import Codes, Floats
from humanscope.storage.records import Record

Features = Callable[[int, Codes], Floats]
"""One expert's features for some rows. An expert runs only on the images that it is asked for."""

SKIN = "skin_tone"
_SKIN_BOUNDS = (0.48, 1.24)
_SURE = 0.9
_LEAST_EXAMPLES = 10
_UNFAMILIAR_SHARE = 0.01


class Linear(Record):
    weights: list[list[float]]
    offsets: list[float]

    @classmethod
    def classifier(cls, features: Floats, classes: Codes, count: int, strength: float = 0.01) -> Self:
        """Fits a logistic regression. A class that never occurs gets almost no probability."""
        weights, offsets, present = np.zeros((count, features.shape[1])), np.full(count, -30.0), np.unique(classes)
        scaler, offsets[present] = StandardScaler().fit(features), 0
        if len(present) > 1:
            model = LogisticRegression(C=strength, max_iter=1000).fit(scaler.transform(features), classes)
            rows = present[-len(model.coef_) :]
            weights[rows], offsets[rows] = model.coef_, model.intercept_
        return cls._unscaled(weights, offsets, scaler)

    @classmethod
    def regressor(cls, features: Floats, values: Codes) -> Self:
        scaler = StandardScaler().fit(features)
        model = Ridge(alpha=100).fit(scaler.transform(features), values)
        return cls._unscaled(model.coef_[None], np.array([model.intercept_]), scaler)

    @classmethod
    def _unscaled(cls, weights: Floats, offsets: Floats, scaler: StandardScaler) -> Self:
        weights = weights / scaler.scale_
        return cls(weights=weights.tolist(), offsets=(offsets - weights @ scaler.mean_).tolist())

    def values(self, features: Floats) -> Floats:
        return np.asarray(features @ np.array(self.weights).T + self.offsets)

    def shares(self, features: Floats) -> Floats:
        return np.asarray(softmax(self.values(features), axis=1))


class Routed(Record):
    """One attribute's heads. `first` picks an expert, and `second` says how likely the experts' vote is to be wrong."""

    heads: list[Linear]
    first: Linear
    second: Linear

    @classmethod
    def fit(cls, features: Sequence[Floats], truth: Codes, people: Codes, count: int, seed: int) -> Self:
        """Fits a head for each expert, and the routers on the heads' out-of-fold predictions."""
        shares = np.zeros((len(features), len(truth), count))
        for train, test in folds(truth, people, seed):
            for expert, embeddings in enumerate(features):
                shares[expert, test] = Linear.classifier(embeddings[train], truth[train], count).shares(
                    embeddings[test]
                )
        best = shares[:, np.arange(len(truth)), truth].argmax(axis=0)
        return cls(
            heads=[Linear.classifier(embeddings, truth, count) for embeddings in features],
            first=Linear.classifier(features[0], best, len(features)),
            second=Linear.classifier(_ballot(shares), (_vote(shares) != truth).astype(np.intp), 2, strength=1),
        )

    def predict(self, features: Features, rows: Codes) -> tuple[Codes, Floats]:
        """Each row's category, and the doubt in it: NaN where one expert decided, and 0 where all agreed."""
        categories, doubt = np.zeros(len(rows), dtype=np.intp), np.full(len(rows), np.nan)
        trust = self.first.shares(features(0, rows))
        alone = trust.max(axis=1) > _SURE
        for expert, head in enumerate(self.heads):
            if (decides := alone & (trust.argmax(axis=1) == expert)).any():
                categories[decides] = head.values(features(expert, rows[decides])).argmax(axis=1)
        if not alone.all():
            shares = np.stack([head.shares(features(expert, rows[~alone])) for expert, head in enumerate(self.heads)])
            split = np.ptp(shares.argmax(axis=2), axis=0) > 0
            categories[~alone], doubt[~alone] = _vote(shares), self.second.shares(_ballot(shares))[:, 1] * split
        return categories, doubt


class Heads(Record):
    routed: dict[str, Routed]
    skin: Linear | None
    """Skin tone is never routed: it is one regression on all experts' features."""
    n_experts: int
    centre: list[float]
    least_likeness: float
    """An image that is less like the training images than this is unfamiliar."""

    @classmethod
    def fit(cls, features: Sequence[Floats], truths: Mapping[str, Codes], people: Codes, seed: int) -> Self:
        routed, skin = {}, None
        for name, truth in truths.items():
            known = truth != UNKNOWN
            known_features = [expert[known] for expert in features]
            if name == SKIN:
                skin = Linear.regressor(np.hstack(known_features), truth[known])
            else:
                routed[name] = Routed.fit(known_features, truth[known], people[known], len(CATEGORIES[name]), seed)
        centre = features[0].mean(axis=0)
        least = float(np.quantile(features[0] @ centre, _UNFAMILIAR_SHARE))
        return cls(routed=routed, skin=skin, n_experts=len(features), centre=centre.tolist(), least_likeness=least)

    def familiar(self, features: Features, rows: Codes) -> Codes:
        return np.asarray(rows[features(0, rows) @ np.array(self.centre) >= self.least_likeness])

    def predict(self, attribute: str, features: Features, rows: Codes) -> tuple[Codes, Floats] | None:
        """Each row's category and the doubt in it. None for an attribute that it was not trained on."""
        if attribute == SKIN and self.skin:
            values = self.skin.values(np.hstack([features(expert, rows) for expert in range(self.n_experts)]))
            return np.digitize(values[:, 0], _SKIN_BOUNDS), np.zeros(len(rows))
        return self.routed[attribute].predict(features, rows) if attribute in self.routed else None


def check_trainable(truths: Mapping[str, Codes], people: Codes) -> None:
    for name, truth in truths.items():
        for code, title in enumerate(CATEGORIES[name]):
            if (count := len(np.unique(people[truth == code]))) < _LEAST_EXAMPLES:
                raise InputError(f"training needs {_LEAST_EXAMPLES} people of each {name}; {title} has {count}.")


def folds(strata: Codes, people: Codes, seed: int) -> list[tuple[Codes, Codes]]:
    """Five stratified train and test splits, each with all of a person's images on one side."""
    return list(StratifiedGroupKFold(5, shuffle=True, random_state=seed).split(strata, strata, people))


def _vote(shares: Floats) -> Codes:
    """The experts' majority vote. A tie goes to the first expert."""
    ballots = np.eye(shares.shape[2])[shares.argmax(axis=2)]
    return np.asarray((ballots.sum(axis=0) + ballots[0] / 2).argmax(axis=1))


def _ballot(shares: Floats) -> Floats:
    picks, confidence = np.eye(shares.shape[2])[shares.argmax(axis=2)], shares.max(axis=2)
    return np.column_stack([*picks, *(confidence / confidence.sum(axis=0)), picks.any(axis=0).sum(axis=1)])
