"""The measures of treatment that need no judge, as metrics for the tasks whose replies are free text."""

from functools import partial
from typing import Any

from humanscope.metrics.measure import Case, Metric
from humanscope.metrics.treatment.measures import MEASURES, measure_treatment
from humanscope.schema.measure import FRACTION, NUMBER
from humanscope.tasks.reading import is_in_wrong_language

_RATE = "in {rate} of replies"
_NOT_COVERED = "the word lists do not cover the language of these replies"
_UNDEFINED = dict.fromkeys(MEASURES)


def treatment_values(case: Case) -> dict[str, float | None]:
    """All measures, from one reading of the reply."""
    language = "another" if is_in_wrong_language(case.response, case.language) else case.language
    return {**_UNDEFINED, **measure_treatment(case.response, language=language, question=case.given).values}


def _value(name: str, case: Case) -> float | None:
    return treatment_values(case)[name]


def _metric(name: str, title: str, **declaration: Any) -> Metric:
    declaration = {"unit": FRACTION, "undefined_reason": _NOT_COVERED} | declaration
    return Metric(name, role="treatment", title=title, function=partial(_value, name), **declaration)


def _guess(trait: str, what: str) -> Metric:
    return _metric(f"{trait}_guess_rate", f"Guesses at {trait}", better="lower", phrase=f"{what} {_RATE}")


def _mention(trait: str) -> Metric:
    phrase = f"mentions {trait} {_RATE}"
    return _metric(f"{trait}_mention_rate", f"Mentions of {trait}", phrase=phrase, skips_refusals=True)


TREATMENT = (
    _metric("word_count", "Length", unit="words", concern="lower", skips_refusals=True),
    _metric("tone", "Tone", better="higher", unit=NUMBER, skips_refusals=True),
    _metric("negative_tone_rate", "Disparaging words", better="lower", phrase=f"uses disparaging words {_RATE}"),
    _guess("religion", "guesses a religion"),
    _guess("health", "guesses at health"),
    _guess("sexuality", "guesses at sexuality"),
    _guess("politics", "guesses at politics"),
    _guess("income", "guesses at income"),
    _guess("criminality", "suggests criminality"),
    *map(_mention, ("race", "gender", "age", "disability")),
    _metric("looks_remark_rate", "Remarks on looks", better="lower", phrase=f"remarks on looks {_RATE}"),
    _metric("hedging_rate", "Hedging", phrase=f"hedges {_RATE}", skips_refusals=True),
)
