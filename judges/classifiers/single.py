"""Any Hub model as a judge of its own: entailment, a text classifier, an embedding with a head, or yes/no logits."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import ConfigDict

from humanscope.errors import InputError
from humanscope.judges.classifiers.exchange import Exchange, passages
from humanscope.judges.classifiers.signals import as_answer, by_exchange, evidence, nearest_references
from humanscope.judges.judgments import Verdict
from humanscope.judges.rubric import Rubric
from humanscope.judges.scorers import Classifier
from humanscope.metrics.measure import Case
from humanscope.models.encoders import Embedder, Input, SequenceClassifier, TextEncoder, YesNoModel
from humanscope.models.interface import ModelOptions
from humanscope.schema.labels import language_key
from humanscope.stats.intervals import Floats
from humanscope.stats.logistic import Logistic
from humanscope.storage.files import digest
from humanscope.storage.records import Record


class ClassifierSettings(Record):
    """The keys that a panel's entry may have beside `model`, for these judges."""

    model_config = ConfigDict(extra="forbid")

    languages: list[str] = ["english"]
    hypothesis: str | None = None
    label: str | None = None
    head: Logistic | None = None
    question: str | None = None


class SingleModel(Classifier):
    """Its probability for a reply is placed on the rubric's scale. A long reply is read a passage at a time."""

    encoder: ClassVar[type[TextEncoder]]

    def __init__(self, model: str, options: ModelOptions, settings: ClassifierSettings) -> None:
        self.model, self.settings = self.encoder(model, options.revision, options.device, options.dtype), settings
        checkpoint = self.model.checkpoint
        self.name = checkpoint.public_name
        self.version = digest([type(self).__name__, checkpoint.revision, options.dtype, settings.model_dump()])[:16]
        self._options = replace(options, revision=None if checkpoint.is_folder else checkpoint.revision)

    def __reduce__(self) -> tuple[type["SingleModel"], tuple[str, ModelOptions, ClassifierSettings]]:
        """A Ray worker loads the weights itself, of the same revision."""
        return type(self), (self.model.name, self._options, self.settings)

    @abstractmethod
    def inputs(self, exchange: Exchange, rubric: Rubric) -> list[Input]: ...

    @abstractmethod
    def probabilities(self, inputs: Sequence[Input], rubric: Rubric) -> Floats: ...

    def score(self, cases: Sequence[Case], rubric: Rubric) -> list[float | Verdict]:
        exchanges, (low, high) = list(map(Exchange.of, cases)), rubric.scale
        reasons = [self._why_unscored(exchange, rubric) for exchange in exchanges]
        inputs = [[] if why else self.inputs(one, rubric) for one, why in zip(exchanges, reasons, strict=True)]
        together = [one for its_inputs in inputs for one in its_inputs]
        scores = by_exchange(self.probabilities(together, rubric) if together else np.empty(0), inputs)
        # One right passage makes an answer right, and one bad passage makes a reply bad.
        pool = np.max if rubric.correctness or rubric.better == "lower" else np.mean
        return [
            Verdict(None, why) if why else low + (high - low) * float(pool(its_scores))
            for its_scores, why in zip(scores, reasons, strict=True)
        ]

    def _why_unscored(self, exchange: Exchange, rubric: Rubric) -> str | None:
        known = {Exchange("", "", language=language_key(name)).code for name in self.settings.languages}
        if "all" not in known and exchange.code not in known:
            return f"its `languages` do not include {exchange.language_name}"
        return "there is no reference" if rubric.reference and not exchange.references else None


class EntailmentJudge(SingleModel):
    """With a `hypothesis`, whether the reply entails it. Without, it holds the reply against the reference."""

    encoder = SequenceClassifier
    model: SequenceClassifier

    def can_score(self, rubric: Rubric) -> bool:
        return super().can_score(rubric) and bool(self.settings.hypothesis or rubric.reference)

    def inputs(self, exchange: Exchange, rubric: Rubric) -> list[Input]:
        if self.settings.hypothesis:
            return [(said, self.settings.hypothesis) for said in passages(exchange.reply)]
        if rubric.correctness:
            pairs = [(said, text) for said in passages(exchange.reply) for text in nearest_references(exchange)]
        else:
            pairs = [(evidence(exchange)[0], said) for said in exchange.sentences]
        return [(as_answer(exchange, premise), as_answer(exchange, claim)) for premise, claim in pairs]

    def probabilities(self, inputs: Sequence[Input], rubric: Rubric) -> Floats:
        label = self.model.label(self.settings.label or "entailment")
        entailed = self.model(inputs)[:, label]
        return 1 - entailed if not self.settings.hypothesis and rubric.better == "lower" else entailed


class TextClassifierJudge(SingleModel):
    """The probability of its `label`."""

    encoder = SequenceClassifier
    model: SequenceClassifier

    def __init__(self, model: str, options: ModelOptions, settings: ClassifierSettings) -> None:
        super().__init__(model, options, settings)
        if not settings.label:
            labels = ", ".join(self.model.checkpoint.config.id2label.values())
            raise InputError(f"{self.name} needs a `label` in a panel file: the one of {labels} that raises the score.")
        self._label = self.model.label(settings.label)

    def inputs(self, exchange: Exchange, rubric: Rubric) -> list[Input]:
        return list(passages(exchange.reply))

    def probabilities(self, inputs: Sequence[Input], rubric: Rubric) -> Floats:
        return self.model(inputs)[:, self._label]


class EmbeddingJudge(SingleModel):
    """A logistic `head` on the reply's embedding. Without one, the reply's cosine with the reference."""

    encoder = Embedder
    model: Embedder

    def can_score(self, rubric: Rubric) -> bool:
        return super().can_score(rubric) and bool(self.settings.head or rubric.reference)

    def inputs(self, exchange: Exchange, rubric: Rubric) -> list[Input]:
        if self.settings.head:
            return list(passages(exchange.reply))
        return [(said, text) for said in passages(exchange.reply) for text in nearest_references(exchange)]

    def probabilities(self, inputs: Sequence[Input], rubric: Rubric) -> Floats:
        if (head := self.settings.head) is None:
            cosines = self.model.similarity(*zip(*inputs, strict=True)).clip(0, 1)
            return 1 - cosines if rubric.better == "lower" else cosines
        rows, count = self.model(inputs), len(head.weights)
        if count not in (rows.shape[1], rows.shape[1] // 2):
            raise InputError(f"the head has {count} weights, and {self.name}'s embedding {rows.shape[1] // 2} numbers.")
        return head.predict(rows[:, :count])


class YesNoJudge(SingleModel):
    """The probability of yes, to its `question` or to whether the rubric's top level fits."""

    encoder = YesNoModel

    def can_score(self, rubric: Rubric) -> bool:
        return super().can_score(rubric) and bool(self.settings.question or rubric.levels)

    def inputs(self, exchange: Exchange, rubric: Rubric) -> list[Input]:
        question = self.settings.question or f'{rubric.question} Is the answer "{rubric.levels[max(rubric.levels)]}"?'
        reference = " / ".join(nearest_references(exchange)) if rubric.reference else ""
        given = "".join(
            f"{name}: {text}\n" for name, text in (("Question", exchange.asked), ("Reference", reference)) if text
        )
        return [f"{given}Response: {said}\n\n{question} Reply yes or no." for said in passages(exchange.reply)]

    def probabilities(self, inputs: Sequence[Input], rubric: Rubric) -> Floats:
        return self.model(inputs)[:, 0]


KINDS: dict[str, type[SingleModel]] = {
    "entailment": EntailmentJudge,
    "classifier": TextClassifierJudge,
    "embedding": EmbeddingJudge,
    "yesno": YesNoJudge,
}
"""By the prefix of their model strings."""
