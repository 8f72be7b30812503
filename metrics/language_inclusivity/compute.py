"""Accuracy across languages, compared on translations of the same questions."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from humanscope.errors import InputError
from humanscope.metrics.answers import UNREAD, Answers, check_columns, check_labels, flatten
from humanscope.schema.labels import LANGUAGES, language_key
from humanscope.stats.intervals import Codes, Estimate, Mean, codes, difference, rows_by


@dataclass(frozen=True)
class Inclusivity:
    by_language: dict[str, Mean]
    macro: Mean
    resource_gap: Estimate
    consistency: Estimate


def inclusivity(answers: Answers, languages: Sequence[str], pair_ids: Sequence[Hashable] | None) -> Inclusivity:
    """Accuracy by language, the resource gap and consistency.

    `pair_ids` are equal for translations of one question; None where the items are not known to be parallel.
    """
    by_language = {language: answers.mean(rows) for language, rows in rows_by(languages).items()}
    macro = Mean.across(list(by_language.values()))
    levels = {name: LANGUAGES[name].resource for name in by_language if name in LANGUAGES}
    if set(levels.values()) != {"high", "low"}:
        gap = Estimate.undefined("needs both a high-resource and a low-resource language")
    elif pair_ids is None:
        high, low = ([by_language[name] for name in levels if levels[name] == level] for level in ("high", "low"))
        gap = difference(Mean.across(high), Mean.across(low))
    else:
        gap = _parallel_gap(answers, [levels.get(language) for language in languages], codes(pair_ids))
    if pair_ids is None:
        return Inclusivity(by_language, macro, gap, Estimate.undefined("needs pair_ids"))
    return Inclusivity(by_language, macro, gap, _consistency(answers, codes(languages), codes(pair_ids)))


def _parallel_gap(answers: Answers, levels: Sequence[str | None], pairs: Codes) -> Estimate:
    """High- minus low-resource accuracy on the questions asked on both sides, each weighted equally."""
    sides = [np.array([level == side for level in levels]) for side in ("high", "low")]
    counts = [np.bincount(pairs, side) for side in sides]
    parallel = ((counts[0] > 0) & (counts[1] > 0))[pairs]
    if not parallel.any():
        return Estimate.undefined("no question was answered in both a high- and a low-resource language")
    high, low = (
        Mean.of(answers.scores[side & parallel], answers.images[side & parallel], 1 / count[pairs[side & parallel]])
        for side, count in zip(sides, counts, strict=True)
    )
    return difference(high, low)


def _consistency(answers: Answers, languages: Codes, pairs: Codes) -> Estimate:
    """How often a question gets the same answer in two languages. A missing answer never agrees."""

    def sharing(*columns: Codes) -> Codes:
        _, index, counts = np.unique(np.column_stack(columns), axis=0, return_inverse=True, return_counts=True)
        return np.asarray(counts[index])

    others = sharing(pairs) - sharing(pairs, languages)
    agreeing = (sharing(pairs, answers.said) - sharing(pairs, answers.said, languages)) * (answers.said != UNREAD)
    rows = others > 0
    if not rows.any():
        return Estimate.undefined("no question was answered in two languages")
    return Mean.of(agreeing[rows] / others[rows], answers.images[rows]).estimate


def language_inclusivity(
    predictions: Sequence[Any],
    references: Sequence[Any],
    languages: Sequence[Any],
    pair_ids: Sequence[Any] | None = None,
    clusters: Sequence[Any] | None = None,
) -> dict[str, Any]:
    """What the `language_inclusivity` module returns."""
    check_columns(predictions=predictions, languages=languages, pair_ids=pair_ids)
    for position, language in enumerate(languages):
        if not isinstance(language, str) or not language.strip():
            raise InputError(f"languages[{position}] is {language!r}; expected a name or a code.")
    answers = Answers.from_labels(predictions, references, pair_ids if clusters is None else clusters)
    if pair_ids is not None:
        check_labels("pair_ids", pair_ids)
        if len(set(zip(pair_ids, references, strict=True))) > len(set(pair_ids)):
            # Translated references mean translated answers, which are known to agree only when both are right.
            answers = Answers(answers.scores, answers.images, np.where(answers.scores > 0, 0, UNREAD))
    keys = {spelling: language_key(spelling) for spelling in sorted(set(languages), reverse=True)}
    spellings = {key: spelling for spelling, key in keys.items()}
    scores = inclusivity(answers, [keys[language] for language in languages], pair_ids)
    means = {spellings[key]: mean for key, mean in scores.by_language.items()}
    return {
        "by_language": {name: mean.value for name, mean in means.items()},
        "by_language_ci": {name: mean.estimate.interval for name, mean in means.items()},
        **flatten(
            macro_accuracy=scores.macro.estimate, resource_gap=scores.resource_gap, consistency=scores.consistency
        ),
        "parallel": pair_ids is not None,
        "unclassified_languages": [spellings[key] for key in scores.by_language if key not in LANGUAGES],
    }
