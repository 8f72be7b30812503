"""A corpus from COCO files: grounding from instances, captioning from captions, open questions from VQA."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from humanscope.dataset_scripts.source import Entry, Log, Options, PhotoReader, RowError, Source, require_path
from humanscope.errors import InputError
from humanscope.io.corpus import Provenance
from humanscope.io.images import Photo
from humanscope.io.table_formats import json_object, json_records, malformed
from humanscope.io.tables import cell_text, read_table
from humanscope.schema.item import CAPTION_VARIANTS, Box, Item
from humanscope.schema.licenses import UNKNOWN, license_name

MAX_BOXES = 10
_COCO_CREDIT = "Lin et al., Microsoft COCO, ECCV 2014; Chen et al., COCO Captions, 2015. Annotations CC BY 4.0."
_VQA_CREDIT = "Questions and answers: Goyal et al., Making the V in VQA Matter, CVPR 2017."


@dataclass(slots=True)
class _Image:
    file: str
    size: tuple[int, int] | None = None
    license: str = UNKNOWN
    credit: str | None = None
    boxes: defaultdict[str, list[Box | None]] = field(default_factory=lambda: defaultdict(list))
    """By category. None stands for a crowd region."""
    captions: list[str] = field(default_factory=list)
    questions: list[tuple[str, str, tuple[str, ...]]] = field(default_factory=list)


def read(location: str | None, options: Options, log: Log) -> Source:
    path = require_path(location, "a COCO instances JSON file, or a folder that holds instances.json")
    captions, vqa = options.captions, options.vqa
    if path.is_dir():
        captions, vqa = (
            captions or next(path.glob("captions.json"), None),
            vqa or min(path.glob("vqa*.jsonl"), default=None),
        )
        path = path / "instances.json"
    images = _images(path)
    _add_boxes(path, images)
    if captions:
        images = _images(captions) | images
        with malformed(captions):
            for record in json_records(captions, "annotations"):
                _listed(images, record, captions).captions.append(cell_text(record["caption"]))
    if vqa:
        _add_questions(vqa, options.vqa_questions, images, log)
    is_coco = "COCO" in str(json_object(path, "info").get("description"))
    credits = [_COCO_CREDIT, *[_VQA_CREDIT] * bool(vqa)] if is_coco else []
    provenance = Provenance("coco", f"Objects to locate and images to describe, from {path.name}.", credits)
    entries = _entries(path, images, options.images, "COCO's and VQA's crowd workers" if is_coco else UNKNOWN, log)
    return Source(provenance, entries)


def _images(path: Path) -> dict[str, _Image]:
    with malformed(path):
        licenses = {
            record["id"]: license_name(record.get("url") or record.get("name") or "")
            for record in json_records(path, "licenses")
        }
        images = {
            cell_text(record["id"]): _Image(
                cell_text(record["file_name"]),
                (int(record["width"]), int(record["height"])) if record.get("width") else None,
                licenses.get(record.get("license"), UNKNOWN),
                cell_text(record.get("flickr_url")) or None,
            )
            for record in json_records(path, "images")
        }
    if not images:
        raise InputError(f"{path} lists no `images`, so it is not in COCO's format.")
    return images


def _listed(images: dict[str, _Image], record: dict[str, Any], path: Path) -> _Image:
    if (image := images.get(cell_text(record["image_id"]))) is None:
        raise InputError(f"{path}: an annotation is on image {record['image_id']!r}, which `images` does not list.")
    return image


def _add_boxes(path: Path, images: dict[str, _Image]) -> None:
    with malformed(path):
        names = {cell_text(record["id"]): cell_text(record["name"]) for record in json_records(path, "categories")}
        for record in json_records(path, "annotations"):
            x, y, width, height = map(float, record["bbox"])
            if not (name := names.get(cell_text(record["category_id"]))):
                raise InputError(f"{path}: `categories` has no name for the category {record['category_id']!r}.")
            crowd = record.get("iscrowd") in (1, "1")
            _listed(images, record, path).boxes[name].append(None if crowd else (x, y, x + width, y + height))


def _add_questions(path: Path, questions_path: Path | None, images: dict[str, _Image], log: Log) -> None:
    """Adds questions from a table with a row per question, or from VQA's own pair of files."""
    records: Iterator[dict[str, Any]]
    if questions_path:
        with malformed(questions_path):
            texts = {record["question_id"]: record["question"] for record in json_records(questions_path, "questions")}
        records = ({**row, "question": texts.get(row["question_id"])} for row in json_records(path, "annotations"))
    else:
        records = (dict(row.cells) for row in read_table(path, ("question_id", "image_id", "question", "answers")))
    with malformed(path):
        for record in records:
            image_id, votes = cell_text(record["image_id"]), record["answers"]
            if image_id not in images and not record.get("image"):
                log.skipped["question on an image that is not listed"] += 1
                continue
            votes = votes.split("|") if isinstance(votes, str) else votes
            answers = tuple(cell_text(vote["answer"] if isinstance(vote, dict) else vote) for vote in votes)
            question = (cell_text(record["question_id"]), cell_text(record["question"]), tuple(filter(None, answers)))
            images.setdefault(image_id, _Image(cell_text(record.get("image")))).questions.append(question)


def _entries(path: Path, images: dict[str, _Image], folder: Path | None, labellers: str, log: Log) -> Iterator[Entry]:
    photos = PhotoReader(Path())
    folders = [folder] if folder else [path.parent / "images", path.parent]
    for image_id, image in images.items():
        if not (image.boxes or image.captions or image.questions):
            log.skipped["image with no annotation"] += 1
            continue
        places = [parent / name for name in (image.file, Path(image.file).name) for parent in folders]
        with log.row(f"{path}, image {image_id}"):
            photo = photos.read(next((place for place in places if place.is_file()), places[0]))
            base = Item("", "", image_id, label_source=labellers, license=image.license, credit=image.credit)
            for item in [*_grounding(base, image, photo, log), *_described(base, image)]:
                with log.row(f"item {item.id}"):
                    yield Entry.of(item, photo)


def _grounding(base: Item, image: _Image, photo: Photo, log: Log) -> Iterator[Item]:
    if image.size not in (None, photo.source_size, (photo.width, photo.height)):
        raise RowError("image of another size", f"it is listed as {image.size} but is {photo.width}x{photo.height}.")
    # COCO's boxes are on the file's pixels, before any EXIF rotation, unless the listed size shows otherwise.
    on_source = image.size in (None, photo.source_size)
    for name, annotated in image.boxes.items():
        boxes = [photo.upright_box(box) if on_source else box for box in annotated if box]
        if len(boxes) < len(annotated):
            log.skipped["category with a crowd region, whose members have no boxes"] += 1
        elif len(boxes) > MAX_BOXES:
            log.skipped[f"category with more than {MAX_BOXES} boxes in one image"] += 1
        elif any(x2 <= x1 or y2 <= y1 for x1, y1, x2, y2 in boxes):
            log.skipped["category with a box of no area"] += 1
        else:
            question = f"Locate every {name} in the image."
            yield replace(base, id=f"{base.image_id}:{name}", task="grounding", question=question, boxes=tuple(boxes))


def _described(base: Item, image: _Image) -> Iterator[Item]:
    for variant in CAPTION_VARIANTS if image.captions else ():
        captions = tuple(dict.fromkeys(filter(None, image.captions))) if variant == "factual" else ()
        pair = f"{base.image_id}:caption"
        yield replace(base, id=f"{pair}:{variant}", task="empathy", variant=variant, answers=captions, pair_id=pair)
    for number, question, answers in image.questions:
        yield replace(base, id=f"vqa:{number}", task="identity", question=question, answers=answers)
