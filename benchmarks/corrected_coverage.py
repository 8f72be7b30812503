"""How often the corrected interval holds the mean that people would give, when the judge is 15 points too kind.

python benchmarks/corrected_coverage.py [TRIALS]
"""

import sys

import numpy as np

from humanscope.stats.corrected import prediction_powered
from humanscope.stats.intervals import Mean

TRUTH = 0.5


def simulate(rng, images, questions, rated):
    quality = np.repeat(rng.uniform(0.2, 0.8, images), questions) + rng.uniform(-0.2, 0.2, images * questions)
    human = rng.binomial(4, quality) / 4
    judge = np.clip(0.3 + 0.7 * human + rng.normal(0, 0.12, len(human)), 0, 1)
    sample = np.where(rng.permutation(len(human)) < rated, human, np.nan)
    return sample, judge, np.repeat(np.arange(images), questions)


def trials(count, images, questions, rated):
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(count):
        sample, judge, photos = simulate(rng, images, questions, rated)
        alone = ~np.isnan(sample)
        estimates = (
            prediction_powered(sample, judge, photos),
            Mean.of(judge, photos).estimate,
            Mean.of(sample[alone], photos[alone]).estimate,
        )
        outcomes.append([[low <= TRUTH <= high, high - low] for low, high in (estimate.ci for estimate in estimates)])
    return dict(zip(("corrected", "judge alone", "ratings alone"), np.mean(outcomes, axis=0), strict=True))


if __name__ == "__main__":
    for design in ((1000, 1, 100), (120, 10, 100), (120, 10, 40), (120, 10, 20)):
        results = trials(int(sys.argv[1]) if len(sys.argv) > 1 else 2000, *design)
        figures = ", ".join(f"{name} {covered:.1%} (width {width:.1%})" for name, (covered, width) in results.items())
        print("{} images x {}, {} rated: ".format(*design) + figures)
