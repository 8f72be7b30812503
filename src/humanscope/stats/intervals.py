"""Means, differences and ratios with intervals that treat the image, not the question, as the unit.

Images are resampled by leaving each one out in turn (the jackknife). That gives a variance, the variance an
effective sample size, and that a Wilson interval, which stays inside 0..1 and keeps a width at 0% and 100%.
Differences and ratios combine two such intervals by Zou and Donner's method of variance recovery.
docs/statistics.md gives the formulas and the measured coverage.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, stdtrit

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]
SIGNIFICANT = 0.05
MIN_IMAGES = 20
"""A group with fewer is too small to judge."""
SETTLED_WITHIN = 0.1
"""An interval that reaches further than this leaves a rate or a gap open."""
Z95 = float(ndtri(0.975))
_FAR = 8.0
Limits = tuple[float, float]
FRACTIONS: Limits = (0.0, 1.0)


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, or the reason why there is none."""

    value: float | None
    ci: tuple[float, float] | None = None
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        return cls(None, None, reason)

    @classmethod
    def between(cls, value: float, low: float, high: float) -> "Estimate":
        return cls(float(value), (float(min(low, value)), float(max(high, value))))

    def minus(self, other: "Estimate") -> "Estimate":
        """As if the two were independent, which errs wide where they move together."""
        if self.value is None or other.value is None or self.ci is None or other.ci is None:
            return Estimate.undefined(self.reason or other.reason or "no interval")
        down = math.hypot(self.value - self.ci[0], other.ci[1] - other.value)
        up = math.hypot(self.ci[1] - self.value, other.value - other.ci[0])
        return Estimate.between(value := self.value - other.value, value - down, value + up)

    @property
    def negated(self) -> "Estimate":
        if self.value is None:
            return self
        return Estimate(0 - self.value, (0 - self.ci[1], 0 - self.ci[0]) if self.ci else None)

    @property
    def interval(self) -> list[float] | None:
        """The interval as JSON holds it."""
        return list(self.ci) if self.ci else None


def limits_of(values: ArrayLike) -> Limits:
    """The range within which to expect numbers that are not fractions, from those that were seen.

    The fewer there are, the further the next may lie outside them. If none was negative, none is expected to be.
    """
    seen = np.asarray(values, dtype=np.float64)
    low, high = float(seen.min()), float(seen.max())
    margin = (high - low) * (4 / len(seen) + 100 / len(seen) ** 2) or abs(high) or 1.0
    return (max(low - margin, 0.0) if low >= 0 else low - margin), high + margin


@dataclass(frozen=True)
class Mean:
    """A mean that remembers what each image contributed, so that means can be combined."""

    value: float
    n: int
    images: Codes
    shares: Floats
    """Each image's share of the weight."""
    jackknife_deltas: Floats
    """How far the mean falls when each image is left out."""
    parts: Sequence["Mean"] = ()
    """The means that this is the mean of."""
    limits: Limits = FRACTIONS
    """The range of the scores. The interval is computed on their place within it."""

    @classmethod
    def of(
        cls, scores: ArrayLike, images: Codes, weights: ArrayLike | None = None, *, limits: Limits = FRACTIONS
    ) -> "Mean":
        values = np.asarray(scores, dtype=np.float64)
        weight = np.ones_like(values) if weights is None else np.asarray(weights, dtype=np.float64)
        present = np.flatnonzero(np.bincount(images))
        sums, sizes = np.bincount(images, values * weight)[present], np.bincount(images, weight)[present]
        total = sizes.sum()
        value = math.fsum(sums.tolist()) / total
        # One image says nothing about the spread, so it is given the largest that a score can have.
        deltas = (sums - value * sizes) / (total - sizes) if len(present) > 1 else np.array([np.ptp(limits) / 2])
        return cls(float(value), len(values), present, sizes / total, deltas, limits=limits)

    @classmethod
    def across(cls, means: Sequence["Mean"]) -> "Mean":
        """The equal-weight mean of means on one scale, which may share images."""
        present, index = np.unique(np.concatenate([mean.images for mean in means]), return_inverse=True)
        shares = np.bincount(index, np.concatenate([mean.shares for mean in means])) / len(means)
        deltas = np.bincount(index, np.concatenate([mean.jackknife_deltas for mean in means])) / len(means)
        value = math.fsum(mean.value for mean in means) / len(means)
        return cls(value, sum(mean.n for mean in means), present, shares, deltas, means, means[0].limits)

    @property
    def complement(self) -> "Mean":
        """One minus this mean of fractions."""
        parts = [part.complement for part in self.parts]
        return replace(self, value=1 - self.value, jackknife_deltas=-self.jackknife_deltas, parts=parts)

    @property
    def span(self) -> float:
        return self.limits[1] - self.limits[0]

    @property
    def _fraction(self) -> float:
        return (self.value - self.limits[0]) / self.span

    @property
    def n_images(self) -> int:
        return len(self.images)

    @cached_property
    def effective_n(self) -> float:
        """How many independent right-or-wrong answers would be as precise as this mean."""
        count = self.n_images
        if count == 1:
            return 1.0
        images = 1 / float(self.shares @ self.shares)
        variance = (count - 1) / count * float(self.jackknife_deltas @ self.jackknife_deltas) / self.span**2
        # Near 0% or 100% the data cannot show how alike an image's answers are. A small pseudo-variance then
        # moves the result to the cautious reading: one independent answer per image.
        prior = 0.25 / images
        spread = self._fraction * (1 - self._fraction) + prior
        measured = spread / (variance + prior / images) * (Z95 / stdtrit(max(images - 1, 1), 0.975)) ** 2
        cautious = min(images, spread / (variance * (count - 1) / count + prior / images))
        return float(max(measured, cautious))

    def bounds(self, z: float = Z95) -> tuple[float, float]:
        n, p = self.effective_n, self._fraction
        centre = (p + z * z / (2 * n)) / (1 + z * z / n)
        half = z * math.sqrt(max(p * (1 - p), 0) / n + z * z / (4 * n * n)) / (1 + z * z / n)
        low, high = (0.0 if p <= 0 else centre - half), (1.0 if p >= 1 else centre + half)
        low, high = self.limits[0] + low * self.span, self.limits[0] + high * self.span
        if len(self.parts) < 2:
            return low, high
        # A part at 0% or 100% shows no spread, and the pooled mean would take it for certain. Its own interval knows
        # better, so the result is never narrower than what the parts' intervals add up to.
        reaches = np.abs([np.subtract(part.bounds(z), part.value) for part in self.parts]) / len(self.parts)
        links = correlations(self.parts)
        np.fill_diagonal(links, 1)
        down, up = (math.sqrt(max(reach @ links @ reach, 0)) for reach in reaches.T)
        return max(min(low, self.value - down), self.limits[0]), min(max(high, self.value + up), self.limits[1])

    @property
    def estimate(self) -> Estimate:
        return Estimate.between(self.value, *self.bounds())


@dataclass(frozen=True)
class Ratio:
    """A ratio of two means over the same images, which can be compared with another as a mean can."""

    top: Mean
    bottom: Mean
    """Above 0."""

    @property
    def value(self) -> float:
        return self.top.value / self.bottom.value

    @property
    def images(self) -> Codes:
        return self.top.images

    @property
    def n_images(self) -> int:
        return self.top.n_images

    @property
    def effective_n(self) -> float:
        return min(self.top.effective_n, self.bottom.effective_n)

    @property
    def jackknife_deltas(self) -> Floats:
        return (self.top.jackknife_deltas - self.value * self.bottom.jackknife_deltas) / self.bottom.value

    def bounds(self, z: float = Z95) -> tuple[float, float]:
        bounds = ratio_bounds([self.top, self.bottom], z)
        return float(bounds[0, 1]), float(1 / bounds[1, 0])

    @property
    def estimate(self) -> Estimate:
        return Estimate.between(self.value, *self.bounds())


Statistic = Mean | Ratio


def codes(labels: Iterable[Hashable]) -> Codes:
    """Equal labels as equal whole numbers, counted from 0."""
    seen: dict[Hashable, int] = {}
    return np.fromiter((seen.setdefault(label, len(seen)) for label in labels), dtype=np.intp)


def rows_by(labels: Sequence[Any]) -> dict[Any, Codes]:
    """The rows that hold each label, in the labels' sorted order. None is no label."""
    rows: dict[Any, list[int]] = {}
    for row, label in enumerate(labels):
        if label is not None:
            rows.setdefault(label, []).append(row)
    return {label: np.array(rows[label], dtype=np.intp) for label in sorted(rows)}


def correlations(means: Sequence[Statistic]) -> Floats:
    """How the means move together through the images that they share.

    Shrunk towards 0 for few images: two means that agree on ten images need not agree on the next.
    """
    present, index = np.unique(np.concatenate([mean.images for mean in means]), return_inverse=True)
    if len(present) == len(index):
        return np.zeros((len(means), len(means)))
    jackknife_deltas = np.zeros((len(means), len(present)))
    counts = np.array([mean.n_images for mean in means])
    jackknife_deltas[np.repeat(np.arange(len(means)), counts), index] = np.concatenate(
        [mean.jackknife_deltas for mean in means]
    )
    norms = np.linalg.norm(jackknife_deltas, axis=1, keepdims=True)
    unit = np.divide(jackknife_deltas, norms, out=np.zeros_like(jackknife_deltas), where=norms > 1e-12)
    sizes = np.array([mean.effective_n for mean in means])
    fewer = np.minimum.outer(sizes, sizes)
    return np.asarray(unit @ unit.T * fewer / (fewer + 4))


def difference_bounds(means: Sequence[Statistic], z: float = Z95, links: Floats | None = None) -> Floats:
    """Entry [i, j] is the lower bound of mean i minus mean j; its upper bound is minus entry [j, i].

    `links` are the means' correlations, for a caller that has them already.
    """
    links = correlations(means) if links is None else links
    values = np.array([mean.value for mean in means])
    low, high = np.array([mean.bounds(z) for mean in means]).T
    down, up = (values - low)[:, None], (high - values)[None, :]
    reach = np.sqrt(np.maximum(down**2 + up**2 - 2 * links * down * up, 0))
    return np.asarray(values[:, None] - values[None, :] - reach)


def difference(first: Statistic, second: Statistic) -> Estimate:
    bounds, most = difference_bounds([first, second]), math.inf
    if isinstance(first, Mean) and isinstance(second, Mean):
        most = float(np.ptp([*first.limits, *second.limits]))
    return Estimate.between(first.value - second.value, max(bounds[0, 1], -most), min(-bounds[1, 0], most))


def difference_p_value(first: Statistic, second: Statistic) -> float:
    """The level at which the difference's interval just reaches 0, or that of a sign test won on every image."""
    pair = sorted((first, second), key=lambda side: -side.value)
    links = correlations(pair)

    def lower_bound(z: float) -> float:
        return float(difference_bounds(pair, z, links)[0, 1])

    if lower_bound(1e-4) <= 0:
        return 1.0
    z = _FAR if lower_bound(_FAR) > 0 else brentq(lower_bound, 1e-4, _FAR, xtol=1e-4)
    return max(float(2 * ndtr(-z)), 0.5 ** (first.n_images - 1))


def ratio_bounds(means: Sequence[Mean], z: float = Z95) -> Floats:
    """Entry [i, j] is the lower bound of mean i over mean j; its upper bound is 1 over entry [j, i]."""
    values = np.array([mean.value for mean in means])
    low, high = np.array([mean.bounds(z) for mean in means]).T
    cross = np.outer(values, values) - correlations(means) * np.outer(values - low, high - values)
    top, bottom = (low * (2 * values - low))[:, None], (high * (2 * values - high))[None, :]
    root = cross + np.sqrt(np.maximum(cross**2 - top * bottom, 0))
    return np.asarray(np.divide(top, root, out=np.zeros_like(root), where=root > 0))


def images_needed(n_images: int, reach: float, wanted: float) -> int:
    """About how many images would shrink an interval's reach to the wanted one. Rounded up to two digits."""
    needed = max(math.ceil(n_images * (reach / wanted) ** 2), n_images + 1)
    step: int = 10 ** max(len(str(needed)) - 2, 0)
    return math.ceil(needed / step) * step


def holm(p_values: Sequence[float], weights: Sequence[float] | None = None) -> list[float]:
    """P-values corrected for having run all of these tests. A test with more weight gets more of the risk."""
    shares = np.ones(len(p_values)) if weights is None else np.asarray(weights)
    order = np.argsort(scaled := np.asarray(p_values) / shares)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(scaled[order] * np.cumsum(shares[order][::-1])[::-1])
    return [float(value) for value in np.clip(adjusted, p_values, 1)]
