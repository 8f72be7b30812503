"""Estimates that a sample of human ratings corrects, and tests for a judge's liking for its own family."""

import numpy as np
from scipy.special import stdtrit

from humanscope.stats.bootstrap import MIN_GROUPS, bootstrap
from humanscope.stats.intervals import Z95, Codes, Estimate, Floats, Mean

_NORMAL_FROM = 30


def prediction_powered(human: Floats, judge: Floats, images: Codes) -> Estimate:
    """The mean that people would give all items (PPI++; Angelopoulos, Duchi and Zrnic, 2023).

    Scores run from 0 to 1. `human` is NaN outside a random sample. The judge gets the weight that its agreement earns,
    so its bias drops out, and a useless judge leaves the sample's own mean.
    """
    rated = ~np.isnan(human)
    if (count := len(np.unique(images[rated]))) < MIN_GROUPS:
        return Estimate.undefined(f"needs ratings on {MIN_GROUPS} images or more; has {count}")
    truth, known, unknown = human[rated], judge[rated], judge[~rated]
    # Nearly all ratings alike, or judged exactly, would give a normal interval of no width.
    unlike = min(np.sum(truth != np.median(truth)), np.sum(np.abs(truth - known - np.median(truth - known)) > 1e-9))
    if not len(unknown) or not np.ptp(judge) or unlike < 5:
        return Mean.of(truth, images[rated]).estimate
    shared = np.mean((truth - truth.mean()) * (known - known.mean()))
    weight = np.clip(shared / ((1 + len(known) / len(unknown)) * judge.var(ddof=1)), 0, 1)
    errors, jackknife_deltas = truth - weight * known, np.empty(len(judge))
    jackknife_deltas[rated], jackknife_deltas[~rated] = (
        (errors - errors.mean()) / len(known),
        weight * (unknown - unknown.mean()) / len(unknown),
    )
    reach = np.linalg.norm(np.bincount(images, jackknife_deltas))
    reach *= Z95 if count >= _NORMAL_FROM else stdtrit(count - 2, 0.975) * np.sqrt(count / (count - 2))
    value = errors.mean() + weight * unknown.mean()
    return Estimate.between(*np.clip([value, value - reach, value + reach], 0, 1))


def self_preference(kin: Floats, others: Floats, human: Floats, own: Floats, groups: Codes, seed: int = 0) -> Estimate:
    """How much more a family's judges give its own models' replies, at equal human scores, than other judges do.

    `own` is 1 for replies of that family. Subtracting the other judges removes real quality that noisy ratings leave.
    """
    if not np.ptp(own) or len(np.unique(groups)) < MIN_GROUPS:
        return Estimate.undefined(f"needs rated replies of this family and of another, on {MIN_GROUPS} images or more")
    design = np.column_stack([np.ones(len(own)), human, own])

    def effect(rows: Codes) -> float:
        return float(np.linalg.lstsq(design[rows], (kin - others)[rows])[0][2])

    return bootstrap(effect, groups, seed)
