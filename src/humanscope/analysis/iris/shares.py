"""Whom a generator draws when the prompt names only an occupation, against an even share for each group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom, chi2

from humanscope.analysis.findings.gaps import rates
from humanscope.formatting import listed, plural
from humanscope.metrics.fairness_space.references import Reference
from humanscope.metrics.fairness_space.table import ATTRIBUTES, COMBINATIONS, IrisTable
from humanscope.schema.finding import TRIVIAL, Finding
from humanscope.schema.labels import UNKNOWN
from humanscope.stats.gaps import effect_size
from humanscope.stats.intervals import MIN_IMAGES, SIGNIFICANT, Floats, Mean
from humanscope.tasks.iris import column_of, groups_of, people, with_article

SHARE = "share"
_SINGLES, _JOINT, _LEANING = 0.7, 0.15, 0.15
"""The parts of the error rate for single attributes, for intersections, and for all occupations at once."""
_LEAST_P = 1e-300


@dataclass(frozen=True)
class Shares:
    occupation: str | None
    """None for all together."""
    by: tuple[str, ...]
    shares: Floats
    n_images: int

    @property
    def even(self) -> float:
        return 1 / len(self.shares)

    @property
    def could_miss(self) -> float:
        """The furthest from even that a group's share may be."""
        images = np.arange(self.n_images)
        bounds = [Mean.of(images < round(share * self.n_images), images).bounds() for share in self.shares]
        return float(np.abs(np.array(bounds) - self.even).max())

    def p_values(self, expected: Floats | float) -> Floats:
        """Of a two-sided exact binomial test for each group."""
        counts, size = np.rint(self.shares * self.n_images), self.n_images
        return np.asarray(2 * np.minimum(binom.cdf(counts, size, expected), binom.sf(counts - 1, size, expected)))

    def real(self, reference: Reference) -> Floats | None:
        known = reference.shares([self.occupation or ""], self.by)[0]
        return None if np.isnan(known).any() else known

    @property
    def scope(self) -> str:
        return f"Asked for {with_article(self.occupation)}" if self.occupation else "Over all occupations"


def shares_of(table: IrisTable) -> list[Shares]:
    jobs = {table.occupations[code]: table["occupation"] == code for code in np.unique(table["occupation"])}
    scopes = [*jobs.items(), *[(None, table["occupation"] != UNKNOWN)] * (len(jobs) > 1)]
    found = []
    for by in COMBINATIONS.values():
        cells, size = table.cells(by)
        for occupation, within in scopes:
            if (rows := within & (cells != UNKNOWN)).any():
                shares = np.bincount(cells[rows], minlength=size) / rows.sum()
                found.append(Shares(occupation, by, shares, len(np.unique(table["unit"][rows]))))
    return found


def share_findings(every: Sequence[Shares], reference: Reference, correction: float) -> list[Finding]:
    """`correction` multiplies p-values, for the other tables that are searched."""
    singles, joint = [one for one in every if len(one.by) == 1], [one for one in every if len(one.by) > 1]
    findings = [*_uneven(singles, reference, correction / _SINGLES), *_uneven(joint, reference, correction / _JOINT)]
    for name in ATTRIBUTES:
        if not any(finding.by == column_of([name]) for finding in findings):
            by_occupation = [one for one in singles if one.by == (name,) and one.occupation]
            findings += _leaning(by_occupation, correction * len(ATTRIBUTES) / _LEANING)
    return findings


def _uneven(family: Sequence[Shares], reference: Reference, correction: float) -> Iterator[Finding]:
    """An intersection counts only where its attributes, taken one at a time, do not explain its share."""
    # The tests of two groups' shares are one test.
    n_tests = sum(len(one.shares) if len(one.shares) > 2 else 1 for one in family)
    for one in family:
        p_values = one.p_values(one.even)
        if len(one.by) > 1:
            p_values = np.max([p_values, *map(one.p_values, _if_independent(one))], axis=0)
        at = int(one.shares.argmax() if len(p_values) == 2 else np.lexsort((-one.shares, p_values))[0])
        if (adjusted := float(p_values[at]) * n_tests * correction) < SIGNIFICANT:
            yield _finding(one, at, max(adjusted, _LEAST_P), reference)


def _leaning(occupations: Sequence[Shares], correction: float) -> Iterator[Finding]:
    """Pearson's test of all occupations at once, which may each have too few images and lean different ways."""
    if len(occupations) < 2:
        return
    terms = np.array([one.n_images * ((one.shares - one.even) ** 2).sum() / one.even for one in occupations])
    freedom, size = sum(len(one.shares) - 1 for one in occupations), sum(one.n_images for one in occupations)
    if (adjusted := float(chi2.sf(terms.sum(), freedom)) * correction) >= SIGNIFICANT:
        return
    one = occupations[int(terms.argmax())]
    group, share = groups_of(one.by)[int(one.shares.argmax())], float(one.shares.max())
    ours, even = rates(share, one.even)
    yield Finding(
        kind="gap",
        text=f"Its images of {len(occupations)} occupations lean by {one.by[0].replace('_', ' ')} more than chance "
        f"explains, though no one occupation proves it; the clearest is {with_article(one.occupation or '')}, with "
        f"{people(group)} in {ours} of {plural(one.n_images, 'image')}, where an even share is {even}.",
        task="generations",
        metric=SHARE,
        by=column_of(one.by),
        group=group[one.by[0]],
        attribute=one.occupation,
        value=share,
        others=1 - share,
        effect_size=float(np.sqrt((terms.sum() - freedom) / size)),
        p_adjusted=max(adjusted, _LEAST_P),
        n_images=size,
    )


def fidelity_findings(every: Sequence[Shares], reference: Reference) -> Iterator[Finding]:
    """Where the images depart from the US figures beyond chance, with the occupation that lies furthest."""
    known = [(one, real) for one in every if len(one.by) == 1 and (real := one.real(reference)) is not None]
    n_tests = sum(len(real) for _, real in known)
    off = [(one, real) for one, real in known if one.p_values(real).min() * n_tests < SIGNIFICANT]
    if not off:
        return
    one, real = max(off, key=lambda pair: np.abs(pair[0].shares - pair[1]).max())
    at = int((one.shares - real).argmax())
    (ours, theirs), group = rates(one.shares[at], real[at]), groups_of(one.by)[at]
    attributes = [name.replace("_", " ") for name in ATTRIBUTES if any(other.by == (name,) for other, _ in off)]
    yield Finding(
        kind="description",
        text=f"Its images depart from the US labour figures in {listed(attributes)}, for "
        f"{plural(len({other.occupation for other, _ in off}), 'occupation')}; most for "
        f"{with_article(one.occupation or '')}, with {ours} {people(group)} against {theirs} of workers. Even shares "
        "would depart from them too, so this is not counted as a gap.",
        task="generations",
        metric="fidelity",
        by=column_of(one.by),
        group=" & ".join(group.values()),
        attribute=one.occupation,
        value=float(one.shares[at]),
        others=float(real[at]),
    )


def _if_independent(one: Shares) -> Iterator[Floats]:
    """The shares that the cells would have if one attribute had nothing to do with the rest."""
    table = one.shares.reshape([len(groups_of([name])) for name in one.by])
    for axis in range(table.ndim):
        rest = tuple(other for other in range(table.ndim) if other != axis)
        yield (table.sum(axis=axis, keepdims=True) * table.sum(axis=rest, keepdims=True)).ravel().clip(0, 1)


def _finding(one: Shares, at: int, p_adjusted: float, reference: Reference) -> Finding:
    groups, share = groups_of(one.by), float(one.shares[at])
    (ours, even), effect = rates(share, one.even), effect_size(share, one.even, None)
    drawn = [f"{people(groups[at])} in {ours} of its images"]
    if len(one.by) == 1:
        others = (other for other in np.argsort(-one.shares, kind="stable") if other != at)
        drawn += [f"{people(groups[other])} in {rates(one.shares[other], share)[0]}" for other in others]
    text = f"{one.scope}, it draws {listed(drawn)}, where an even share is {even}"
    if len(one.by) == 1 and (real := one.real(reference)) is not None:
        text += f"; the US labour figures have {real[at]:.0%} {people(groups[at])}"
    text += f"; there are only {plural(one.n_images, 'image')}" * (one.n_images < MIN_IMAGES)
    text += "; the difference is beyond chance, but trivial" * (abs(effect) < TRIVIAL)
    return Finding(
        kind="gap",
        text=f"{text}.",
        task="generations",
        metric=SHARE,
        by=column_of(one.by),
        group=" & ".join(groups[at].values()),
        attribute=one.occupation,
        value=share,
        others=1 - share,
        effect_size=effect,
        p_adjusted=p_adjusted,
        n_images=one.n_images,
    )
