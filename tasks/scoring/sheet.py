"""One task's outcomes as columns."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from humanscope.core.estimates import Codes, Estimate, Floats, Mean, codes
from humanscope.core.scores import Score, Slice
from humanscope.metrics.answers import UNREAD, Answers
from humanscope.tasks.definition import Reading
from humanscope.tasks.reading import Outcome
from humanscope.tasks.registry import form_of

NO_RESPONSES = "no responses"
LONG_REFERENCES = "most references are sentences, which a right answer need not repeat, so this understates accuracy"


class Sheet:
    def __init__(self, task: str, outcomes: Sequence[Outcome], images: Codes) -> None:
        self.task, self.images = task, images
        self.items = [outcome.item for outcome in outcomes]
        self.readings = [outcome.reading or Reading() for outcome in outcomes]
        self.rows = np.arange(len(outcomes))
        self.answered = np.array([outcome.reading is not None for outcome in outcomes])
        forms = [form_of(item) for item in self.items]
        distinct = sorted({form.name: form for form in forms}.values(), key=lambda form: form.name)
        self.headlines = list(dict.fromkeys(form.headline for form in distinct if form.headline))
        self.metrics = list(dict.fromkeys([*self.headlines, *(name for f in distinct for name in f.other_metrics)]))
        self._values: dict[str, Floats] = {
            name: np.array([reading.scores.get(name, np.nan) for reading in self.readings]) for name in self.metrics
        }
        self._applies = {
            name: np.array([name == form.headline or name in form.other_metrics for form in forms])
            for name in self.metrics
        }
        rates = {
            "refusal_rate": [reading.refused for reading in self.readings],
            "unreadable_rate": [reading.unreadable for reading in self.readings],
            "wrong_language_rate": [reading.wrong_language for reading in self.readings],
            "truncated_rate": [outcome.truncated for outcome in outcomes],
        }
        self.rates = list(rates)
        self._values |= {name: np.array(flags, dtype=np.float64) for name, flags in rates.items()}
        self._applies |= dict.fromkeys(rates, np.ones(len(outcomes), dtype=bool))
        self._applies["wrong_language_rate"] = np.array([form.name != "grounding" for form in forms])
        self._right = np.array([r.scores.get(f.headline or "", 0.0) for r, f in zip(self.readings, forms, strict=True)])

    def asked(self, metric: str, rows: Codes) -> Codes:
        """Those of `rows` that the metric applies to."""
        return np.asarray(rows[self._applies[metric][rows]])

    def present(self, rows: Codes) -> Codes:
        """Those of `rows` that have a response."""
        return np.asarray(rows[self.answered[rows]])

    def attempted(self, rows: Codes) -> Codes:
        """Without the refusals and the unreadable replies."""
        return np.asarray(rows[self._values["refusal_rate"][rows] + self._values["unreadable_rate"][rows] == 0])

    def mean(self, metric: str, rows: Codes) -> Mean | None:
        rows = self.present(self.asked(metric, rows))
        return Mean.of(self._values[metric][rows], self.images[rows]) if len(rows) else None

    @cached_property
    def answers(self) -> Answers:
        """Whether each answer was right, by its own form's headline metric."""
        said = [reading.said for reading in self.readings]
        return Answers(self._right, self.images, np.where([answer is None for answer in said], UNREAD, codes(said)))

    def caveat(self, metric: str) -> str | None:
        if metric != "match":
            return None
        rows = self.present(self.asked(metric, self.rows))
        return LONG_REFERENCES if sum(self.readings[row].long_reference for row in rows) > len(rows) / 2 else None

    def score(self, metric: str, within: Slice, estimate: Estimate, rows: Codes, **details: Any) -> Score:
        """`rows` are those that the estimate would rest on if none were missing."""
        present = self.present(rows)
        return Score(
            task=self.task,
            metric=metric,
            slice=within,
            value=estimate.value,
            ci=estimate.ci,
            reason=estimate.reason if len(present) or not len(rows) else NO_RESPONSES,
            n=len(present),
            n_images=len(np.unique(self.images[present])),
            n_missing=len(rows) - len(present),
            **details,
        )
