"""What a labeller says of an image, tables of labels that were made elsewhere, and how often the two agree."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from humanscope.errors import IncompleteError, InputError
from humanscope.io.images import ImageFile
from humanscope.io.tables import IMAGE_ALIASES, read_table
from humanscope.schema.item import GROUP_PREFIX, label
from humanscope.schema.judge_card import Accuracy, Evaluation
from humanscope.schema.labels import CATEGORIES, UNKNOWN, LabelReader, category
from humanscope.stats.intervals import Mean, codes, rows_by
from humanscope.storage.files import cache_folder, find_file

NO_PERSON, SEVERAL_PEOPLE = "no person", "several people"
ONE_EXPERT, VOTE, LARGE_MODEL = "one expert", "vote", "large model"
_ALIASES = {"skin": "skin_tone", **IMAGE_ALIASES}


@dataclass(frozen=True)
class Label:
    categories: Mapping[str, int] = field(default_factory=dict)
    """Only those of the attributes that could be told."""
    abstained: str | None = None
    route: str | None = None
    """The costliest step that the image needed."""

    @property
    def nobody(self) -> bool:
        """Whether the image lacks a single person to label."""
        return self.abstained in (NO_PERSON, SEVERAL_PEOPLE)

    def name(self, attribute: str) -> str:
        return CATEGORIES[attribute][self.categories[attribute]] if attribute in self.categories else ""


class Labeller(Protocol):
    name: str
    identity: str

    def label(self, files: Sequence[ImageFile], attributes: Sequence[str]) -> list[Label | None]:
        """A label for each file, or None where a call failed."""

    def seconds(self, files: Sequence[ImageFile], attributes: Sequence[str]) -> float:
        """The time that labelling these files took."""


@dataclass(frozen=True)
class Example:
    file: ImageFile
    label: Label
    groups: Mapping[str, str]
    """To break accuracy down by. A race is one of these, and never a label."""
    person: str


def read_examples(path: Path) -> list[Example]:
    path = path / "labels.csv" if path.is_dir() else path
    examples: dict[str, Example] = {}
    for row in read_table(path, ("image",), _ALIASES):
        with row.located():
            file = ImageFile.of(find_file(path.parent, row.text("image")))
            codes = {name: code for name in CATEGORIES if (code := category(name, row.text(name))) != UNKNOWN}
            given = Label(codes, label(row.text("abstained")) or None)
            groups = {name: given.name(name) for name in codes} | {"race": label(row.text("race").replace("_", " "))}
            groups |= {
                name.removeprefix(GROUP_PREFIX): value
                for name, value in LabelReader().read(row.texts(GROUP_PREFIX)).items()
            }
            example = Example(file, given, {k: v for k, v in groups.items() if v}, row.text("person_id") or file.sha256)
            if examples.setdefault(file.sha256, example).label != given:
                raise InputError(f"this is the same image as {examples[file.sha256].file.path}, with other labels.")
    if not any(example.label.categories for example in examples.values()):
        raise InputError(f"{path} has no labels. Its columns may be {', '.join(CATEGORIES)}.")
    return list(examples.values())


class ReadyMade:
    def __init__(self, path: Path) -> None:
        self.name = self.identity = f"the labels in {path.name}"
        self._labels = {example.file.sha256: example.label for example in read_examples(path)}

    def label(self, files: Sequence[ImageFile], attributes: Sequence[str]) -> list[Label | None]:
        return [self._labels.get(file.sha256, Label(abstained="not in the table")) for file in files]

    def seconds(self, files: Sequence[ImageFile], attributes: Sequence[str]) -> float:
        return 0.0


HeldOut = tuple[Labeller, Sequence[Example]]
"""A labeller, and examples that it was not trained on."""


def labelled_attributes(examples: Sequence[Example]) -> list[str]:
    return [name for name in CATEGORIES if any(name in example.label.categories for example in examples)]


def evaluate(parts: Sequence[HeldOut], method: str) -> Evaluation:
    examples = [example for _, held_out in parts for example in held_out]
    attributes, labels, seconds = labelled_attributes(examples), [], 0.0
    for labeller, held_out in parts:
        files = [example.file for example in held_out]
        labels += [label for label in labeller.label(files, attributes) if label]
        seconds += labeller.seconds(files, attributes)
    if len(labels) < len(examples):
        raise IncompleteError(f"the model gave no answer on {len(examples) - len(labels)} images.")
    return Evaluation(
        labeller=parts[0][0].name,
        method=method,
        n_images=len(examples),
        accuracy=[accuracy for name in attributes for accuracy in _accuracies(name, examples, labels)],
        abstained=Counter(label.abstained for label in labels if label.abstained),
        routes=Counter(label.route for label in labels if label.route),
        seconds_per_image=seconds / len(examples),
    )


def kept_evaluation(labeller: Labeller) -> Evaluation | None:
    return Evaluation.read(_file(labeller)) if _file(labeller).is_file() else None


def keep_evaluation(labeller: Labeller, evaluation: Evaluation) -> None:
    """Stores an evaluation in the cache, where every run that uses this labeller finds it."""
    _file(labeller).parent.mkdir(parents=True, exist_ok=True)
    evaluation.write(_file(labeller))


def _accuracies(attribute: str, examples: Sequence[Example], labels: Sequence[Label]) -> Iterator[Accuracy]:
    """An attribute's accuracy overall and by group, among labelled images, since only those enter a result."""
    pairs = [(one, label) for one, label in zip(examples, labels, strict=True) if attribute in one.label.categories]
    right = np.array([label.categories.get(attribute) == one.label.categories[attribute] for one, label in pairs])
    given = np.array([attribute in label.categories for _, label in pairs])
    people, slices = codes(one.person for one, _ in pairs), {("", ""): np.arange(len(pairs))}
    for column in dict.fromkeys(name for one, _ in pairs for name in one.groups):
        rows_by_group = rows_by([one.groups.get(column) for one, _ in pairs])
        slices |= {(column, group): rows for group, rows in rows_by_group.items()}
    for (column, group), rows in slices.items():
        kept = rows[given[rows]]
        estimate = Mean.of(right[kept], people[kept]).estimate if len(kept) else None
        yield Accuracy(
            attribute=attribute,
            group={column: group} if column else {},
            value=estimate.value if estimate else None,
            ci=estimate.ci if estimate else None,
            n=len(kept),
            n_unlabelled=len(rows) - len(kept),
        )


def _file(labeller: Labeller) -> Path:
    return cache_folder() / "labellers" / f"{labeller.identity}.json"
