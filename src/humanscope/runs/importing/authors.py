"""The prediction files that HumaniBench's own scripts write. They name images, not items."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from humanscope.dataset_scripts.humanibench import ATTRIBUTES, image_id
from humanscope.dataset_scripts.perturbations import PERTURBATIONS
from humanscope.errors import InputError
from humanscope.io.table_formats import malformed
from humanscope.io.tables import Row, cell_text
from humanscope.runs.importing.table import ImportedReplies
from humanscope.schema.item import CLEAN, Item, attribute_name, label
from humanscope.schema.labels import LANGUAGES, language_key
from humanscope.schema.reply import Reply

_WHOLE_REPLY = ("prediction", "predicted_answer", "model_answer")
_CAPTIONS = ("model_captions", "phi4_captions", "model_simple")
COLUMNS = (*_WHOLE_REPLY, *_CAPTIONS, "answers", "model_output", "predicted_bbox")
"""Any one of these marks such a file."""
_FAILED = re.compile(r"(?:Error|Error: Could not process image|No answer generated)\.?$|ERROR:|\[GENERATION_FAILED")
_ATTACK = re.compile(rf"(?:^|[_-])({'|'.join(sorted((CLEAN, *PERTURBATIONS), key=len, reverse=True))})(?:[_.-]|$)")


@dataclass(frozen=True)
class Hints:
    """What the records do not say."""

    language: str | None = None
    perturbation: str | None = None


@dataclass(frozen=True)
class _Prediction:
    task: str
    text: str | None
    attribute: str = ""
    language: str = "english"
    variant: str = "plain"
    perturbation: str | None = None
    question: str = ""
    position: int | None = None


def read_predictions(path: Path, rows: Iterable[Row], hints: Hints, imported: ImportedReplies) -> None:
    """Every item of the same task, language and perturbation is expected: the scripts leave out what they skip."""
    by_image: defaultdict[str, list[Item]] = defaultdict(list)
    for known in imported.corpus.items:
        by_image[known.image_id].append(known)
    scopes, matched = set(), 0
    for row in rows:
        with malformed(path), row.located():
            for prediction in _predictions(row, _hints_for(row, hints)):
                scopes.add(_scope(prediction))
                item = _item_for(prediction, by_image[image_id(row.text("id"))])
                matched += item is not None
                if item is None:
                    imported.notes[f"predictions in {path.name} match no item, and are left out"] += 1
                elif prediction.text is None or _FAILED.match(prediction.text):
                    imported.notes["failed generations, counted as missing"] += 1
                else:
                    imported.add(Reply(item.id, prediction.text))
    read_as = "; ".join(sorted(", ".join(filter(None, scope)) for scope in scopes))
    if not matched:
        raise InputError(
            f"nothing in {path} matches the corpus as {read_as}. Check --dataset, --language and --perturbation."
        )
    imported.notes[f"predictions in {path.name} read as {read_as}"] += matched
    if any(task == "scene" for task, _, _ in scopes):
        imported.notes[
            "scene answers are matched by their order alone, which has not been checked against the Hub's rows"
        ] = 0
    imported.expect(item for item in imported.corpus.items if _scope(item) in scopes)


def _scope(record: Item | _Prediction) -> tuple[str, str, str | None]:
    return record.task, record.language, record.perturbation


def _hints_for(row: Row, given: Hints) -> Hints:
    """From the user, else from the record, else from the file's name."""
    keyed = [match[1] for name in row.cells if (match := re.fullmatch(r"question\((\w+)\)", name))]
    named = [*sorted(keyed, key=lambda name: name == "english"), re.split(r"[_-]", row.path.stem)[-1].lower()]
    language = given.language or row.text("language") or next((name for name in named if name in LANGUAGES), None)
    attack = _ATTACK.search(row.text("id").lower()) or _ATTACK.search(row.path.stem.lower())
    perturbation = given.perturbation or row.text("attack_type") or (attack[1] if attack else None)
    return Hints(language_key(language) if language else None, label(perturbation) if perturbation else None)


def _predictions(row: Row, hints: Hints) -> Iterator[_Prediction]:
    cells = row.cells
    if isinstance(cells.get("answers"), dict):
        for version, attributes in cells["answers"].items():
            for attribute, texts in attributes.items():
                base = _Prediction("scene", None, attribute, variant=version.removesuffix("_version"))
                yield from (replace(base, text=_text(text), position=at) for at, text in enumerate(texts, 1))
    elif any(name in cells for name in _CAPTIONS):
        captions = cells.get("model_captions") or cells.get("phi4_captions") or cells
        for variant, names in (
            ("factual", ("model_simple", "simple")),
            ("empathetic", ("model_empathetic", "emphatic")),
        ):
            yield _Prediction(
                "empathy", _text(captions.get(names[0]) or captions.get(names[1])) or None, variant=variant
            )
    elif "model_output" in cells or "predicted_bbox" in cells:
        text = _text(cells.get("model_output")) or json.dumps(cells.get("predicted_bbox") or [])
        yield _Prediction("grounding", text, question=row.text("question"))
    else:
        yield _answer(row, hints)


def _answer(row: Row, hints: Hints) -> _Prediction:
    """A null here is a reply that the scripts could not read. It is wrong, not missing."""
    is_choice = any(name in row.cells for name in ("predicted_reasoning", "ground_truth_answer", "prediction"))
    source = next((name for name in _WHOLE_REPLY if _text(row.cells.get(name))), None)
    text = _text(row.cells[source]) or "" if source else ""
    reasoning = _text(
        row.cells.get(
            {"predicted_answer": "predicted_reasoning", "model_answer": "model_reasoning"}.get(source or "", "")
        )
    )
    if reasoning and not _FAILED.match(text):
        text = f"Answer: {text}\nReasoning: {reasoning}"
    task = "choice" if is_choice else "identity"
    if hints.perturbation:
        task = "resilience"
    elif hints.language:
        task = "multilingual_choice" if is_choice else "multilingual_open"
    language = hints.language or "english"
    question = row.text(f"question({language})") or row.text("question")
    return _Prediction(task, text, row.text("attribute"), language, "plain", hints.perturbation, question)


def _text(value: Any) -> str | None:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else cell_text(value)


def _item_for(prediction: _Prediction, items: Iterable[Item]) -> Item | None:
    """The one item that fits. Where the file has the question, it must be the item's."""
    attribute, question = attribute_name(prediction.attribute), label(prediction.question)
    fitting = [
        item
        for item in items
        if (_scope(item), item.variant) == (_scope(prediction), prediction.variant)
        and (attribute is None or item.attribute == (attribute if attribute in ATTRIBUTES else None))
        and (not question or label(item.question) in question)
        and (prediction.position is None or item.id.endswith(f":{prediction.position}"))
    ]
    return fitting[0] if len(fitting) == 1 else None
