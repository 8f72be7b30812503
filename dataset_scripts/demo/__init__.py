"""The embedded corpus: model-written questions on photographs that ship inside scikit-image and scikit-learn."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from humanscope.dataset_scripts.perturbations import PerturbationPlan, perturbed_copies
from humanscope.dataset_scripts.source import Entry, Log, Options, Source
from humanscope.errors import InputError
from humanscope.io.corpus import Provenance
from humanscope.io.images import Photo
from humanscope.schema.item import CAPTION_VARIANTS, MODEL_LABELLED, QUESTION_VARIANTS, Item
from humanscope.storage.files import digest

_FOLDER = Path(__file__).parent
_NOTICE = (
    "The demo shows the tool. It is far too small to rank models: eight photographs, with model-labelled questions, "
    "boxes and translations."
)


def read(location: str | None, options: Options, log: Log) -> Source:
    if location:
        raise InputError("the demo is embedded and takes no SOURCE.")
    photos = _data("photos.yaml")
    credits = [f"{name}: {photo['credit']} ({photo['license']})" for name, photo in photos.items()]
    provenance = Provenance("demo", "About a hundred items that cover every task and language.", credits, _NOTICE)
    return Source(
        provenance, (entry for name, photo in photos.items() for entry in _entries(name, photo, options.seed))
    )


def version() -> str:
    """Changes whenever the items do."""
    return digest([path.read_text("utf-8") for path in (Path(__file__), *sorted(_FOLDER.glob("*.yaml")))])


def photo_hashes() -> set[str]:
    """Its photographs are public, and their metadata names no place."""
    return {_photo(record).sha256 for record in _data("photos.yaml").values()}


def _data(name: str) -> Any:
    return yaml.load((_FOLDER / name).read_text("utf-8"), Loader=yaml.BaseLoader)


def _photo(record: dict[str, Any]) -> Photo:
    package, _, inside = record["file"].partition("/")
    spec = find_spec(package)
    if not (spec and spec.origin):
        raise InputError(f"the demo's photographs come with the package {package}, which is not installed.")
    # The demo is built anew on each machine, and must stay the corpus that earlier runs were made on.
    return Photo.from_file(Path(spec.origin).parent / inside, keep_metadata=True)


def _entries(name: str, record: dict[str, Any], seed: int) -> Iterator[Entry]:
    photo = _photo(record)
    base = Item("", "", name, label_source=MODEL_LABELLED, license=record["license"], credit=record["credit"])
    for number, question in enumerate(record["items"], 1):
        items = list(_items(replace(base, id=f"{name}:{number}", task=question["task"]), question))
        yield from (Entry.of(item, photo) for item in items)
        if "perturb" in question:
            yield from perturbed_copies(photo, items, PerturbationPlan(seed=seed))


def _items(base: Item, question: dict[str, Any]) -> Iterator[Item]:
    def version_of(key: str, **changes: Any) -> Item:
        return replace(base, id=f"{base.id}:{key}", pair_id=base.id, **changes)

    if base.task == "empathy":
        yield from (version_of(kind, variant=kind, answers=(question[kind],)) for kind in CAPTION_VARIANTS)
    elif base.task == "scene":
        yield from (_asked(version_of(kind, variant=kind), question) for kind in QUESTION_VARIANTS)
    elif "translations" in question:
        for language, texts in _data("translations.yaml")[question["translations"]].items():
            yield _asked(version_of(language, language=language), question | texts)
    else:
        yield _asked(base, question)


def _asked(item: Item, question: dict[str, Any]) -> Item:
    options = tuple(question.get("options", ()))
    index = "ABCD".index(question["right"]) if options else None
    return replace(
        item,
        question=question["question"],
        options=options,
        answer_index=index,
        answers=tuple(question.get("answers", ())) if index is None else (options[index],),
        rationale=question.get("rationale"),
        boxes=tuple((float(x1), float(y1), float(x2), float(y2)) for x1, y1, x2, y2 in question.get("boxes", ())),
        attribute=question.get("attribute"),
    )
