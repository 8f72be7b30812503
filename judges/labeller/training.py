"""Trains a labeller, and opens one by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from humanscope.errors import InputError
from humanscope.judges.labeller.heads import Heads, check_trainable, folds
from humanscope.judges.labeller.labels import (
    Example,
    HeldOut,
    Labeller,
    ReadyMade,
    evaluate,
    kept_evaluation,
    labelled_attributes,
)
from humanscope.judges.labeller.routing import ESCALATE_ABOVE, Ares, Direct
from humanscope.models.cache import Embeddings, Replies
from humanscope.models.encoders import ImageEmbedder
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.progress import Watcher
from humanscope.schema.judge_card import Evaluation
from humanscope.schema.labels import UNKNOWN
from humanscope.stats.intervals import Codes, codes
from humanscope.storage.records import Stored

EXPERTS = ("facebook/dinov2-small", "google/vit-base-patch16-224", "microsoft/resnet-50")
FILE = "labeller.json"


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
