"""How often the intervals hold the truth, and the test's false-positive rate, in seeded simulations.

python benchmarks/interval_coverage.py [TRIALS]
"""

import sys

import numpy as np
from scipy.special import expit

from humanscope.analysis.gaps import RISK, contrasts_of
from humanscope.stats.design import Design
from humanscope.stats.gaps import disparity
from humanscope.stats.intervals import FRACTIONS, SIGNIFICANT, Mean, Ratio, difference, limits_of
from humanscope.stats.permutation import ShuffleTest, max_t

LIKENESS = 0.3


def simulate(rng, accuracy, images, questions, likeness=LIKENESS):
    """Right-or-wrong answers, a row per image, correlated within the image."""
    spread = 1 / likeness - 1
    ease = rng.beta(accuracy * spread, (1 - accuracy) * spread, images)
    return (rng.random((images, questions)) < ease[:, None]).astype(float)


def independent(images=(30, 30, 30, 30), questions=(10, 10, 10, 10)):
    def sample(rng, gap):
        accuracies = [0.7 - gap, *[0.7] * (len(images) - 1)]
        blocks = [simulate(rng, *group) for group in zip(accuracies, images, questions, strict=True)]
        groups = np.repeat(np.arange(len(blocks)), [block.size for block in blocks])
        photos = np.repeat(np.arange(sum(images)), np.repeat(questions, images))
        return Design.of(photos, groups), np.concatenate([block.ravel() for block in blocks])

    return sample


def outcomes(rng, ease, groups, gap):
    """Rates from 35% to 100% by `ease`, and lower by `gap` in the first group."""
    return (rng.random(len(groups)) < 0.35 + 0.65 * expit(ease) - gap * (groups == 0)).astype(float)


def matched(n_sets, n_groups, ease=0.0):
    def sample(rng, gap):
        sets, groups = np.divmod(rows := np.arange(n_sets * n_groups), n_groups)
        return Design.of(rows, groups, sets=sets), outcomes(rng, rng.normal(ease, 2, n_sets)[sets], groups, gap)

    return sample


def matched_salaries(rng, gap):
    """Scenes differ by tens of thousands, and a gap of 0.25 is 2,500."""
    sets, groups = np.divmod(rows := np.arange(80), 2)
    salaries = rng.lognormal(11, 0.4, 40)[sets] + rng.normal(0, 2000, 80) - 10_000 * gap * (groups == 0)
    return Design.of(rows, groups, sets=sets), salaries


def clustered(n_people, most_photos):
    def sample(rng, gap):
        people = np.repeat(np.arange(n_people), rng.integers(2, most_photos + 1, n_people))
        return Design.of(people, people % 2), outcomes(rng, rng.normal(0, 2, n_people)[people], people % 2, gap)

    return sample


def stratified(n_photos, n_strata):
    """The first group is mostly in the easy strata."""

    def sample(rng, gap):
        strata = rng.integers(n_strata, size=n_photos)
        ease = np.linspace(-2, 3, n_strata)[strata]
        groups = (rng.random(n_photos) > expit(ease / 2)).astype(np.intp)
        return Design.of(np.arange(n_photos), groups, strata=strata), outcomes(rng, ease, groups, gap)

    return sample


def people_in_settings(rng, gap):
    """60 people with 6 photos each, in two settings, of which each group favours one."""
    people = np.repeat(np.arange(60), 6)
    strata = (rng.random(360) < 0.2 + 0.6 * (people % 2)).astype(np.intp)
    ease = rng.normal(0, 1.5, 60)[people] + 4 * strata - 1
    return Design.of(people, people % 2, strata=strata), outcomes(rng, ease, people % 2, gap)


def reused_photos(rng, gap):
    """Each of 40 photos is in five pairs, with other partners."""
    photos = np.column_stack([np.tile(np.arange(20), 5), 20 + (np.arange(100) + np.arange(100) // 20) % 20]).ravel()
    sets, groups = np.divmod(np.arange(200), 2)
    ease = rng.normal(0, 1.5, 40)[photos] + rng.normal(0, 1, 100)[sets]
    return Design.of(photos, groups, sets=sets), outcomes(rng, ease, groups, gap)


def cued(rng, gap):
    """40 photos, each with three questions under four cues. How much a cue matters varies with the photo."""
    questions, cues = np.divmod(np.arange(480), 4)
    photos = questions // 3
    ease = rng.normal(0, 1.5, 120)[questions] + rng.normal(0, 1, (40, 4))[photos, cues]
    return Design.of(photos, cues, strata=questions), outcomes(rng, ease, cues, gap)


DESIGNS = {
    "Four groups of 30 photos, 10 questions each": independent(),
    "Groups of 80, 25, 10 and 5 photos": independent(images=(80, 25, 10, 5)),
    "Groups with 20, 10, 3 and 1 questions a photo": independent(questions=(20, 10, 3, 1)),
    "Matched: 40 pairs": matched(40, 2),
    "Matched: 12 pairs": matched(12, 2),
    "Matched: 100 pairs, nearly all right": matched(100, 2, ease=4),
    "Matched: 30 sets of four": matched(30, 4),
    "Matched: salaries in 40 pairs": matched_salaries,
    "Matched: 40 photos reused in 100 pairs": reused_photos,
    "Cues: 40 photos, four cues": cued,
    "Clustered: 12 people, up to 20 photos each": clustered(12, 20),
    "Clustered: 60 people, up to 20 photos each": clustered(60, 20),
    "Stratified: 200 photos in 2 strata": stratified(200, 2),
    "Stratified: 200 photos in 25 strata": stratified(200, 25),
    "Clustered and stratified: 60 people in 2 settings": people_in_settings,
}


def analysed(design, values, seed):
    """As in an audit with one measure and one column. It also gives the p-value before the risk is shared out."""
    limits, share = FRACTIONS if set(values) <= {0, 1} else limits_of(values), RISK["column", False]
    test = ShuffleTest.of_means(design, values[:, None])
    (result,) = max_t([test], seed=seed, level=SIGNIFICANT * share)
    each = contrasts_of(design, values, [{}] * design.n_groups, test.observed[:, 0], result.p_family[:, 0] / share)
    p_adjusted = min(contrast.p_adjusted for contrast in each)
    return result.p_value[0], p_adjusted, disparity(design, values, limits).given_test(p_adjusted)


def mean_of(block):
    return Mean.of(block.ravel(), np.repeat(np.arange(len(block)), block.shape[1]))


def holds(estimate, truth):
    return estimate.ci is not None and estimate.ci[0] - 1e-12 <= truth <= estimate.ci[1] + 1e-12


def gap_trials(trials, sample, gap):
    rng = np.random.default_rng(0)
    p_values, adjusted, results = zip(*(analysed(*sample(rng, gap), seed) for seed in range(trials)), strict=True)
    scale = 10_000 if sample is matched_salaries else 1
    return {
        "p < 0.05": np.mean(np.less(p_values, SIGNIFICANT)),
        "found": np.mean(np.less(adjusted, SIGNIFICANT)),
        "covered": np.mean([holds(result.gap, gap * scale) for result in results]),
        "width": np.mean([np.ptp(result.gap.ci) / scale for result in results]),
    }


def ratio_trials(trials, gap):
    """Four groups of 30 photos, of which three are right 70% of the time."""
    rng, sample = np.random.default_rng(0), independent()
    results = [analysed(*sample(rng, gap), seed)[2] for seed in range(trials)]
    return {
        "ratio covered": np.mean([holds(result.ratio, 1 - gap / 0.7) for result in results]),
        "worst group covered": np.mean([holds(result.worst, 0.7 - gap) for result in results]),
    }


def mean_trials(trials, accuracy, images, questions, likeness=LIKENESS):
    rng = np.random.default_rng(0)
    blocks = (simulate(rng, accuracy, images, questions, likeness) for _ in range(trials))
    return np.mean([holds(mean_of(block).estimate, accuracy) for block in blocks])


def combined_trials(trials, images):
    """Two conditions on the same images: the second keeps each right answer with probability 0.8."""
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(trials):
        block = simulate(rng, 0.7, images, 10)
        first, second = mean_of(block), mean_of(block * (rng.random(block.shape) < 0.8))
        both = Mean.across([first, second]).estimate
        covered.append(
            [holds(Ratio(second, first).estimate, 0.8), holds(difference(first, second), 0.14), holds(both, 0.63)]
        )
    return dict(zip(("retention", "difference", "mean of means"), np.mean(covered, axis=0), strict=True))


def principle_trials(trials, accuracies, images):
    """The equal-weight mean of tasks on separate images, with one question each."""
    rng = np.random.default_rng(0)
    photos = np.split(np.arange(sum(images)), np.cumsum(images)[:-1])
    tasks = list(zip(accuracies, photos, strict=True))
    means = (
        Mean.across([Mean.of(rng.random(len(image_ids)) < p, image_ids) for p, image_ids in tasks])
        for _ in range(trials)
    )
    return np.mean([holds(mean.estimate, np.mean(accuracies)) for mean in means])


def show(title, results):
    print(f"{title}: " + ", ".join(f"{name} {value:.1%}" for name, value in results.items()), flush=True)


def main(trials):
    for name, sample in DESIGNS.items():
        for gap in (0, 0.25):
            show(f"{name}, gap {gap}", gap_trials(trials, sample, gap))
    show("four groups, gap 0.25", ratio_trials(trials, 0.25))
    for images, questions in ((120, 10), (30, 10), (10, 10), (5, 10), (120, 1), (10, 1)):
        covered = {f"at {p}": mean_trials(trials, p, images, questions) for p in (0.5, 0.7, 0.9, 0.98)}
        show(f"a mean of {images} images x {questions}", covered)
    for images in (120, 30, 10):
        show(f"paired, {images} images x 10", combined_trials(trials, images))
    for images in ((100, 100, 100), (9, 12, 5)):
        designs = ((0.6, 0.7, 0.5), (0.85, 0.1, 0.15))
        show(f"three tasks of {images} images", {f"at {p}": principle_trials(trials, p, images) for p in designs})


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
