"""A finding: one thing that a run shows, decided once and stored in `scores.json`."""

from typing import Any, Literal

from pydantic import SerializerFunctionWrapHandler, model_serializer

from humanscope.storage.records import Record

Kind = Literal["gap", "missing", "weakness", "untested", "no_gap", "result", "description"]
WORDING = "wording"
"""The metric of a gap in the words that a group draws."""
TRIVIAL = 0.1
"""An effect size below this is of no practical weight."""


class Example(Record):
    id: str
    response: str


class Finding(Record):
    kind: Kind
    text: str
    task: str | None = None
    metric: str | None = None
    by: str | None = None
    group: str | None = None
    attribute: str | None = None
    """The topic or prompt, where it holds for one alone."""
    value: float | None = None
    others: float | None = None
    """The group's value, and that of the other groups together."""
    effect_size: float | None = None
    """Cohen's h for fractions, and the difference in standard deviations for other numbers."""
    p_adjusted: float | None = None
    n_images: int | None = None
    words: list[str] | None = None
    examples: list[Example] | None = None
    tested: list[str] | None = None
    could_miss: float | None = None
    """The widest gap in a rate that the data do not rule out."""
    command: str | None = None
    """One that would measure what is lacking. RUN stands for the run's folder."""
    repeats: int | None = None
    """The place, from 0, of an earlier finding that says the same of another task, topic or phrase."""

    @model_serializer(mode="wrap")
    def _without_blanks(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in dump(self).items() if value is not None}

    @property
    def has_replies(self) -> bool:
        """Whether it is about some of the run's items, and not about what the run lacks."""
        return self.kind != "untested" or any((self.task, self.metric, self.by))

    @property
    def is_trivial(self) -> bool:
        return self.effect_size is not None and abs(self.effect_size) < TRIVIAL
