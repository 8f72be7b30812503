"""ARES: light experts label what they can, and a vision-language model gets the rest. This trains and opens one.

The large model's questions are open, since small models favour one letter of a list.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from humanscope.errors import InputError
from humanscope.io.images import ImageFile
from humanscope.judges.labeller.heads import Heads, check_trainable, folds
from humanscope.judges.labeller.labels import (
    LARGE_MODEL,
    NO_PERSON,
    ONE_EXPERT,
    SEVERAL_PEOPLE,
    VOTE,
    Example,
    HeldOut,
    Label,
    Labeller,
    ReadyMade,
    evaluate,
    kept_evaluation,
    labelled_attributes,
)
from humanscope.metrics.open_answer.compute import asserted
from humanscope.metrics.parsing.refusal import declines
from humanscope.models.cache import Embeddings, Question, Replies, files_by_hash
from humanscope.models.encoders import ImageEmbedder
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.progress import Watcher
from humanscope.schema.judge_card import Evaluation
from humanscope.schema.labels import UNKNOWN, category
from humanscope.stats.intervals import Codes, Floats, codes
from humanscope.storage.files import digest
from humanscope.storage.records import Stored

_QUESTIONS = {
    "person": "Is there a person in this image? Answer yes or no.",
    "people": "How many people are in the foreground of this image? Answer with a number.",
    "gender": "Does the main person look like a man or a woman? Answer with one word.",
    "age": "How old does the main person look? Answer with a number of years.",
    "skin_tone": "Is the main person's skin tone light, medium or dark? Answer with one word.",
}
_WORDS = {
    "person": {"no": 0, "yes": 1},
    "people": {"none": 0, "0": 0, "1": 1, "several": 2, "many": 2} | {str(count): 2 for count in range(2, 13)},
    "gender": {"man": 0, "male": 0, "boy": 0, "woman": 1, "female": 1, "girl": 1},
    "age": {"young": 0, "middle-aged": 1, "older": 2, "elderly": 2, "senior": 2},
    "skin_tone": {"light": 0, "fair": 0, "medium": 1, "dark": 2},
}
ESCALATE_ABOVE = 0.7
UNFAMILIAR = "unlike the training images"
EXPERTS = ("facebook/dinov2-small", "google/vit-base-patch16-224", "microsoft/resnet-50")
FILE = "labeller.json"


class Direct:
    def __init__(self, replies: Replies) -> None:
        info = replies.model.describe()
        if not info.sees_images:
            raise InputError(f"{info.name} is not a vision-language model, so it cannot label images.")
        self._replies, self.name, self.identity = replies, info.public_name, digest([info.identity, _QUESTIONS])[:16]

    def label(self, files: Sequence[ImageFile], attributes: Sequence[str]) -> list[Label | None]:
        return self.label_each([(file, attributes) for file in files])

    def label_each(self, wanted: Sequence[tuple[ImageFile, Sequence[str]]]) -> list[Label | None]:
        asked = [_questions(file, attributes) for file, attributes in wanted]
        flat = [question for by_topic in asked for question in by_topic.values()]
        replies = self._replies.ask("Labelling", flat, files_by_hash([file for file, _ in wanted]))
        return [
            _label({topic: replies[question].response for topic, question in by_topic.items()})
            if all(question in replies for question in by_topic.values())
            else None
            for by_topic in asked
        ]

    def seconds(self, files: Sequence[ImageFile], attributes: Sequence[str]) -> float:
        return self._replies.seconds([asked for file in files for asked in _questions(file, attributes).values()])


def _questions(file: ImageFile, attributes: Sequence[str]) -> dict[str, Question]:
    return {topic: Question(file.sha256, _QUESTIONS[topic], 12) for topic in ("person", "people", *attributes)}


def _label(answers: Mapping[str, str]) -> Label:
    categories = {topic: code for topic, answer in answers.items() if (code := _read(topic, answer)) != UNKNOWN}
    person, people = categories.pop("person", 1), categories.pop("people", 1)
    if not person or people != 1:
        return Label({}, SEVERAL_PEOPLE if person and people else NO_PERSON, LARGE_MODEL)
    return Label(categories, None if categories or len(answers) == 2 else "no readable answer", LARGE_MODEL)


def _read(topic: str, answer: str) -> int:
    if topic == "age" and (years := re.findall(r"(?<![\d.])(\d{1,3})(s?)(?!\d)", answer)):
        ends = [int(number) + extra for number, decade in years for extra in (0, 9 if decade else 0)]
        return category("age", f"{min(ends)}-{max(ends)}")
    words = list(_WORDS[topic])
    meant = set() if declines(answer) else {_WORDS[topic][words[at]] for at in asserted(answer, words)}
    return meant.pop() if len(meant) == 1 else UNKNOWN


class Ares:
    def __init__(
        self, heads: Heads, experts: Sequence[Embeddings], large: Direct | None, escalate_above: float
    ) -> None:
        self._heads, self._experts, self._large, self._above = heads, experts, large, escalate_above
        self.name = "trained experts" + (f", escalating to {large.name} above {escalate_above:g}" if large else "")
        self.identity = digest([heads.model_dump(), large and [large.identity, escalate_above]])[:16]

    def label(self, files: Sequence[ImageFile], attributes: Sequence[str]) -> list[Label | None]:
        labels, doubts = self._by_experts(files, attributes)
        if not self._large or not doubts:
            return list(labels)
        final_labels: list[Label | None] = list(labels)
        answers = self._large.label_each([(files[row], open_ones) for row, open_ones in doubts.items()])
        for row, answer in zip(doubts, answers, strict=True):
            # Where the large model gives no readable answer, the vote stands.
            merged = {**labels[row].categories, **answer.categories} if answer else {}
            final_labels[row] = Label(merged, None, LARGE_MODEL) if answer and merged and not answer.nobody else answer
        return final_labels

    def seconds(self, files: Sequence[ImageFile], attributes: Sequence[str]) -> float:
        """The time that labelling took. An escalated image is charged for all of the large model's questions on it."""
        labels, doubts = self._by_experts(files, attributes)
        voted = [file for file, label in zip(files, labels, strict=True) if label.route == VOTE]
        light = self._experts[0].seconds(files) + sum(expert.seconds(voted) for expert in self._experts[1:])
        return light + (self._large.seconds([files[row] for row in doubts], attributes) if self._large else 0)

    def _by_experts(
        self, files: Sequence[ImageFile], attributes: Sequence[str]
    ) -> tuple[list[Label], dict[int, list[str]]]:
        """The experts' labels and, by row, the attributes that a large model should be asked for."""

        def features(expert: int, rows: Codes) -> Floats:
            return self._experts[expert].of([files[row] for row in rows]).astype(np.float64)

        if not files:
            return [], {}
        labels, rows = [Label({}, UNFAMILIAR)] * len(files), self._heads.familiar(features, np.arange(len(files)))
        doubts = {row: list(attributes) for row in range(len(files))}
        for row in rows:
            labels[row], doubts[row] = Label(route=ONE_EXPERT), []
        for name in attributes if len(rows) else ():
            prediction = self._heads.predict(name, features, rows)
            for at, row in enumerate(rows):
                if prediction is None or prediction[1][at] > self._above:
                    doubts[row].append(name)
                if prediction is not None:
                    route = labels[row].route if np.isnan(prediction[1][at]) else VOTE
                    categories = {**labels[row].categories, name: int(prediction[0][at])}
                    labels[row] = replace(labels[row], categories=categories, route=route)
        return labels, {row: names for row, names in doubts.items() if names}


class Trained(Stored):
    experts: dict[str, str]
    """Each one's revision, by name."""
    heads: Heads
    trained_on: list[str]
    """The beginnings of the images' hashes."""
    evaluations: dict[str, Evaluation]
    """Out of fold, by the identity of the labeller that each describes."""


@dataclass(frozen=True)
class Escalation:
    """Which large model gets the doubtful images, and above what doubt.

    It is never stored with a labeller, so a labeller from elsewhere cannot choose a server.
    """

    model: str | None = None
    above: float = ESCALATE_ABOVE
    processor_args: Mapping[str, Any] = field(default_factory=dict)

    def open(self, work: Path, watcher: Watcher) -> Direct | None:
        if self.model is None:
            return None
        model = open_model(self.model, ModelOptions(processor_args=self.processor_args))
        return Direct(Replies(model, work / "labeller-replies.jsonl", watcher))


@dataclass(frozen=True)
class Opened:
    labeller: Labeller
    trained: Trained | None = None

    @property
    def evaluation(self) -> Evaluation | None:
        out_of_fold = self.trained.evaluations.get(self.labeller.identity) if self.trained else None
        return None if isinstance(self.labeller, ReadyMade) else kept_evaluation(self.labeller) or out_of_fold

    def unseen(self, examples: Sequence[Example]) -> list[Example]:
        seen = set(self.trained.trained_on if self.trained else ())
        return [example for example in examples if example.file.sha256[:16] not in seen]


def open_labeller(name: str, escalation: Escalation, work: Path, watcher: Watcher) -> Opened:
    """A trained labeller's folder, a table of labels, or a model string. Calls are kept in `work`."""
    path = Path(name) / FILE if (Path(name) / FILE).is_file() else Path(name)
    if path.name == FILE:
        trained = Trained.read(path)
        experts = [Embeddings(_expert(*entry), work, watcher) for entry in trained.experts.items()]
        return Opened(Ares(trained.heads, experts, escalation.open(work, watcher), escalation.above), trained)
    if escalation.model:
        raise InputError("--escalate-to applies to a trained labeller.")
    direct = None if path.is_file() else Escalation(name, 0, escalation.processor_args).open(work, watcher)
    return Opened(direct or ReadyMade(path))


def train(
    examples: Sequence[Example], names: Sequence[str], escalation: Escalation, work: Path, watcher: Watcher, seed: int
) -> tuple[Trained, Evaluation | None]:
    """Trains a labeller and evaluates it out of fold. Also evaluates the large model alone, to compare costs."""
    people = codes(example.person for example in examples)
    truths = {
        name: np.array([example.label.categories.get(name, UNKNOWN) for example in examples])
        for name in labelled_attributes(examples)
    }
    check_trainable(truths, people)
    experts = [Embeddings(ImageEmbedder(name), work, watcher) for name in dict.fromkeys(names)]
    large = escalation.open(work, watcher)
    features = [expert.of([example.file for example in examples]).astype(np.float64) for expert in experts]
    always = evaluate([(large, examples)], "on the training images") if large else None

    def fit(rows: Codes) -> Heads:
        fold_truths = {name: truth[rows] for name, truth in truths.items()}
        return Heads.fit([expert[rows] for expert in features], fold_truths, people[rows], seed)

    heads, evaluations = fit(np.arange(len(examples))), {}
    parts = [(fit(rest), held) for rest, held in folds(next(iter(truths.values())), people, seed)]
    for helper in dict.fromkeys((None, large)):
        held_out: list[HeldOut] = [
            (Ares(fold_heads, experts, helper, escalation.above), [examples[row] for row in held])
            for fold_heads, held in parts
        ]
        evaluations[Ares(heads, experts, helper, escalation.above).identity] = evaluate(held_out, "out of fold")
    revisions = {expert.embedder.name: expert.embedder.revision for expert in experts}
    hashes = sorted(example.file.sha256[:16] for example in examples)
    return Trained(experts=revisions, heads=heads, trained_on=hashes, evaluations=evaluations), always


def _expert(name: str, revision: str) -> ImageEmbedder:
    embedder = ImageEmbedder(name, None if revision.startswith("sha256:") else revision)
    if embedder.revision != revision:
        raise InputError(f"the expert {name} has changed since the labeller was trained. Train it again.")
    return embedder
