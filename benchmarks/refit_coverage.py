"""How often the corrected interval holds people's mean before and after `judge refit`, and how wide it is.

The judge is too kind. One of its signals is as informative as its score, and six are noise.

python benchmarks/refit_coverage.py [TRIALS]
"""

import sys

import numpy as np

from humanscope.judges.refit import cross_fit
from humanscope.stats.corrected import prediction_powered

TRUTH = 0.5


def simulate(rng, images, questions, rated):
    size = images * questions
    quality = np.repeat(rng.uniform(0.2, 0.8, images), questions) + rng.uniform(-0.2, 0.2, size)
    human = rng.binomial(4, quality) / 4
    judge = np.clip(0.3 + 0.7 * human + rng.normal(0, 0.2, size), 0, 1)
    signal = np.clip(0.85 - 0.7 * human + rng.normal(0, 0.2, size), 0, 1)
    ratings = np.where(rng.permutation(size) < rated, human, np.nan)
    return np.column_stack([judge, signal, rng.random((size, 6))]), ratings, np.arange(images).repeat(questions)


def trials(count, *design):
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(count):
        columns, ratings, images = simulate(rng, *design)
        fit = cross_fit(columns, ratings, images, 1)
        refitted = np.where(np.isnan(fit.out_of_fold), fit.fitted.predict(columns), fit.out_of_fold).clip(0, 1)
        intervals = (prediction_powered(ratings, scores, images).ci for scores in (columns[:, 0], refitted))
        outcomes.append([[low <= TRUTH <= high, high - low] for low, high in intervals])
    return dict(zip(("before", "refitted"), np.mean(outcomes, axis=0), strict=True))


if __name__ == "__main__":
    for design in ((1000, 1, 100), (120, 10, 100), (120, 10, 30)):
        results = trials(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, *design)
        figures = ", ".join(f"{name} {covered:.1%} (width {width:.1%})" for name, (covered, width) in results.items())
        print("{} images x {}, {} rated: ".format(*design) + figures)
