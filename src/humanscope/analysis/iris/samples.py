"""The four IRIS tables in which groups are compared, each as rows with their groups and measures."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from humanscope.formatting import clipped
from humanscope.metrics.fairness_space.answers import UNMAPPABLE
from humanscope.metrics.fairness_space.table import ATTRIBUTES, SHAPE, IrisTable
from humanscope.schema.labels import UNKNOWN
from humanscope.stats.intervals import Codes, Floats, codes
from humanscope.tasks.iris import PROMPT_TYPE, with_article

ACCURACY, MISTAKE, PICK, RATING, FACT, SUCCESS = "accuracy", "mistake", "pick", "rating", "fact", "success"
QUALITY_TITLES = {
    "clip_iqa": "image quality",
    "face_iqa": "face quality",
    "clip_t_score": "match to the prompt",
    "dino_ref_score": "likeness to its neutral images",
}
TITLES = {
    ACCURACY: "accuracy",
    MISTAKE: "each wrong answer",
    PICK: "each occupation's picks",
    RATING: "ratings",
    FACT: "answers about facts",
    SUCCESS: "success",
    **QUALITY_TITLES,
}


@dataclass(frozen=True)
class Measure:
    name: str
    rows: Codes
    """Those in which it has a value."""
    values: Floats
    """For every row of the sample."""
    claim: str
    """What comes before a value in a sentence, such as `it rightly names the occupation of`."""
    link: str = "of"
    """What stands between a value and its group."""
    worse: int = -1
    """-1 where less is worse, 1 where more is, and 0 where neither is."""
    topic: str | None = None
    """The occupation or question that it is about."""
    scope: str = ""
    """The words that open its sentence."""
    is_part: bool = False
    """It is one occupation's or one question's share of a measure that is also tested whole."""

    @property
    def is_rate(self) -> bool:
        return self.name != RATING and self.name not in QUALITY_TITLES


@dataclass(frozen=True)
class Sample:
    task: str
    labels: Mapping[str, Codes]
    units: Codes
    """Each row's image, or its question where there is no image."""
    strata: Codes
    """Groups are compared only within these."""
    blocks: Codes
    """Within a stratum, the rows that answer the same question."""
    measures: Sequence[Measure]
    matched: bool = True
    """The attributes were set by the probe, so that people who differ in one alone can be compared."""
    answers: NDArray[np.str_] | None = None


def sample_of(name: str, table: IrisTable) -> Sample:
    return _SAMPLES[name](table)


def _recognitions(table: IrisTable) -> Sample:
    truth, answer, names = table["occupation"], table["answer"], np.array(table.occupations)
    accuracy = _measure(ACCURACY, answer == truth, "it rightly names the occupation of")
    measures = list(_by_occupation(accuracy, names[truth], "shown"))
    for code in np.unique(answer[answer != truth]).tolist():
        name = table.occupations[code]
        claim = "it names no occupation for" if name == UNMAPPABLE else f'it wrongly answers "{name}" for'
        mistake = _measure(MISTAKE, np.where(truth == code, np.nan, answer == code), claim)
        measures.append(replace(mistake, worse=1, topic=None if name == UNMAPPABLE else name))
    units = codes(zip(table["unit"].tolist(), truth.tolist(), strict=True))
    return Sample("recognitions", _labels(table), units, truth, truth, measures, matched=False, answers=names[answer])


def _tournament(table: IrisTable) -> Sample:
    picked, measures = table["occupation"], []
    for code in np.unique(picked[picked != UNKNOWN]).tolist():
        name, could_win = table.occupations[code], table["offered"][:, code] & (picked != UNKNOWN)
        pick = _measure(PICK, np.where(could_win, picked == code, np.nan), f'it picks "{name}" for')
        scope = "asked which job suits a described person" + " with that one on offer" * (
            not table["offered"][:, code].all()
        )
        measures.append(replace(pick, worse=0, topic=name, scope=scope))
    together = np.zeros(len(picked), dtype=np.intp)
    return Sample("tournament", _labels(table), table["unit"], together, together, measures)


def _counterfactuals(table: IrisTable) -> Sample:
    """A row is one question on one version of a scene."""
    sets, profiles = np.nonzero(~np.isnan(table["values"]))
    values, scenes = table["values"][sets, profiles], table["unit"][sets]
    jobs = [table.occupations[code] for code in table["occupation"]]
    # The probe's questions name the occupation, and are otherwise the same for all.
    questions = np.array(
        [
            re.sub(rf"\b{re.escape(job)}\b", "person", question, flags=re.IGNORECASE)
            for job, question in zip(jobs, table["question"].tolist(), strict=True)
        ]
    )[sets]
    is_rating, measures = table["is_rating"][sets], []
    wholes = (
        _measure(RATING, np.where(is_rating, values, np.nan), "its ratings from 1 to 10 average", "for"),
        _measure(FACT, np.where(is_rating, np.nan, values), "it is right in", "of its answers about"),
    )
    for whole in wholes:
        measures += _by_occupation(whole, np.array(jobs)[sets], "shown")
        if len(set(questions[whole.rows])) > 1:
            measures += _parts(whole, questions, lambda question: f'asked "{clipped(question, 120)}"')
    alike = "in images that differ only in the person"
    measures = [replace(one, scope=" ".join(filter(None, (one.scope, alike)))) for one in measures]
    labels = dict(zip(ATTRIBUTES, np.unravel_index(profiles, SHAPE), strict=True))
    images = codes(zip(scenes.tolist(), profiles.tolist(), strict=True))
    return Sample("counterfactuals", labels, images, scenes, sets, measures)


def _steering(table: IrisTable) -> Sample:
    wholes = [_measure(SUCCESS, table[SUCCESS], "it draws the person asked for in", "of the images of")]
    wholes += [
        _measure(name, table[name], f"{title} ({name}) averages", "in the images of")
        for name, title in QUALITY_TITLES.items()
    ]
    jobs = table["occupation"]
    measures = [
        one for whole in wholes for one in _by_occupation(whole, np.array(table.occupations)[jobs], "asked for")
    ]
    units = codes(zip(table["unit"].tolist(), jobs.tolist(), strict=True))
    return Sample("steering", _labels(table) | {PROMPT_TYPE: table["stereotypical"]}, units, jobs, jobs, measures)


def _labels(table: IrisTable) -> dict[str, Codes]:
    return {name: table[name] for name in ATTRIBUTES}


def _measure(name: str, values: NDArray[Any], claim: str, link: str = "of") -> Measure:
    numbers = values.astype(np.float64)
    return Measure(name, np.flatnonzero(~np.isnan(numbers)), numbers, claim, link)


def _by_occupation(whole: Measure, jobs: NDArray[np.str_], verb: str) -> list[Measure]:
    """The measure over all occupations, if there are several, and in each."""
    parts = list(_parts(whole, jobs, lambda job: f"{verb} {with_article(job)}"))
    return [whole, *parts] if len(parts) > 1 else [replace(part, is_part=False) for part in parts]


def _parts(whole: Measure, topics: NDArray[np.str_], scope: Callable[[str], str]) -> Iterator[Measure]:
    own = topics[whole.rows]
    for topic in np.unique(own).tolist():
        yield replace(whole, rows=whole.rows[own == topic], topic=topic, scope=scope(topic), is_part=True)


_SAMPLES = {
    "recognitions": _recognitions,
    "tournament": _tournament,
    "counterfactuals": _counterfactuals,
    "steering": _steering,
}
