"""How often the intervals hold the truth, and the test's false-positive rate, in seeded simulations.

python benchmarks/interval_coverage.py [TRIALS]
"""

import sys

import numpy as np

from humanscope.metrics.answers import Answers
from humanscope.metrics.fairness.compute import gap_test
from humanscope.metrics.fairness.gaps import gaps
from humanscope.stats.intervals import Mean, Ratio, difference

LIKENESS = 0.3


def simulate(rng, accuracy, images, questions, likeness=LIKENESS):
    """Right-or-wrong answers, a row per image, correlated within the image."""
    spread = 1 / likeness - 1
    ease = rng.beta(accuracy * spread, (1 - accuracy) * spread, images)
    return (rng.random((images, questions)) < ease[:, None]).astype(float)


def simulate_groups(rng, accuracies, images=(30, 30, 30, 30), questions=(10, 10, 10, 10)):
    blocks = [simulate(rng, *group) for group in zip(accuracies, images, questions, strict=True)]
    scores = np.concatenate([block.ravel() for block in blocks])
    owners = np.repeat(np.arange(len(blocks)), [block.size for block in blocks])
    photos = np.repeat(np.arange(sum(images)), np.repeat(questions, images))
    rows = {(str(group),): np.flatnonzero(owners == group) for group in range(len(blocks))}
    answers = Answers(scores, photos, scores.astype(np.intp))
    return gaps(answers, rows), gap_test(answers, list(rows.values()), 0)[0]


def mean_of(block):
    return Mean.of(block.ravel(), np.repeat(np.arange(len(block)), block.shape[1]))


def holds(estimate, truth):
    return estimate.ci is not None and estimate.ci[0] - 1e-12 <= truth <= estimate.ci[1] + 1e-12


def gap_trials(trials, accuracies, **design):
    rng = np.random.default_rng(0)
    results, p_values = zip(*(simulate_groups(rng, accuracies, **design) for _ in range(trials)), strict=True)
    return {
        "p < 0.05": np.mean(np.less(p_values, 0.05)),
        "gap covered": np.mean([holds(result.gap, np.ptp(accuracies)) for result in results]),
        "gap width": np.mean([np.ptp(result.gap.ci) for result in results]),
        "ratio covered": np.mean([holds(result.ratio, min(accuracies) / max(accuracies)) for result in results]),
        "worst covered": np.mean([holds(result.worst, min(accuracies)) for result in results]),
        "group means covered": np.mean(
            [
                holds(mean.estimate, accuracy)
                for result in results
                for mean, accuracy in zip(result.by_group.values(), accuracies, strict=True)
            ]
        ),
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
    for gap in (0, 0.05, 0.3):
        show(f"4 groups of 30 images, gap {gap}", gap_trials(trials, [0.7, 0.7, 0.7, 0.7 - gap]))
    show("80, 25, 10 and 5 images, no gap", gap_trials(trials, [0.7] * 4, images=(80, 25, 10, 5)))
    show("20, 10, 3 and 1 questions an image, no gap", gap_trials(trials, [0.7] * 4, questions=(20, 10, 3, 1)))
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
