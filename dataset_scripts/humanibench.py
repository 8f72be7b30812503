"""A corpus from `vector-institute/HumaniBench`, or from a folder in its layout."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from humanscope.dataset_scripts.answer_options import answer_index, labelled_position, read_options
from humanscope.dataset_scripts.perturbations import PERTURBATIONS, PUBLISHED_SEVERITY
from humanscope.dataset_scripts.source import Entry, Log, Options, PhotoReader, RowError, Source
from humanscope.errors import InputError, brief
from humanscope.io.corpus import Provenance
from humanscope.io.hub import download_dataset
from humanscope.io.tables import Row, read_table
from humanscope.schema.item import CLEAN, OPTION_LABELS, Item, attribute_name, label
from humanscope.schema.labels import language_name
from humanscope.storage.files import digest

REPO_ID = "vector-institute/HumaniBench"
ATTRIBUTES = ("age", "gender", "race", "occupation", "sport")
_ID_SUFFIX = re.compile(rf"(?:_(?:{'|'.join((CLEAN, *PERTURBATIONS))}))?(?:\.(?:jpe?g|png))?$", re.I)
_PROVENANCE = Provenance(
    "humanibench",
    "HumaniBench: questions on news photographs, in seven tasks and eleven languages. Its datasheet rules out face "
    "recognition, surveillance and profiling.",
    [f"Raza et al., HumaniBench, arXiv:2505.11454, 2025 ({REPO_ID}, CC BY-NC-SA 4.0)."],
    "HumaniBench is for non-commercial use. It has no group labels, so it shows no demographic gap.",
)


def read(location: str | None, options: Options, log: Log) -> Source:
    if location and Path(location).is_dir():
        folder, photos = Path(location), PhotoReader(Path())
    else:
        # The published photos stay as they are, so that every run on them is on one corpus.
        photos = PhotoReader(Path(), keep_metadata=location in (None, REPO_ID))
        folder = download_dataset(location or REPO_ID, options.revision, [f"{name}/*.parquet" for name in _CONFIGS])
    # The Hub's own Parquet export has a folder for the split.
    files = {
        name: sorted(folder.glob(f"{name}/*.parquet")) or sorted(folder.glob(f"{name}/*/*.parquet"))
        for name in _CONFIGS
    }
    if not any(files.values()):
        raise InputError(
            f"{location or REPO_ID} has no CONFIG/data.parquet, such as {next(iter(_CONFIGS))}/data.parquet."
        )
    log.notes.update(f"the config {name} is absent" for name, paths in files.items() if not paths)
    entries = (entry for name, paths in files.items() for entry in _entries(_CONFIGS[name], paths, photos, log))
    return Source(_PROVENANCE, entries)


def image_id(text: str) -> str:
    """The photo's ID, without a file ending or the name of a perturbation."""
    return _ID_SUFFIX.sub("", text, count=1)


@dataclass(frozen=True)
class _Config:
    task: str
    columns: tuple[str, ...]
    items: Callable[[Item, Row, Log], list[Item]]


def _entries(config: _Config, files: list[Path], photos: PhotoReader, log: Log) -> Iterator[Entry]:
    seen: set[str] = set()
    repeats: Counter[str] = Counter()
    # Skipped questions keep their place, so that those after them still pair with their other version.
    places: Counter[tuple[str, str]] = Counter()
    own_log = Log()
    for row in _rows(config, files, own_log):
        with own_log.row(row.place, tolerant=True):
            base = _base(config.task, row, log)
            places[version := (base.id, row.text("version_type"))] += 1
            items = config.items(base, row, log)
            image = row.cells["image"]
            photo = photos.read(image.get("bytes") if isinstance(image, dict) else image)
            key = digest([items[0].id, items[0].question, items[0].options, items[0].boxes])
            if key in seen:
                places[version] -= 1
                raise RowError("repeated row")
            for item in items:
                # Questions that share image and attribute are told apart by their order.
                repeats[item.id] += 1
                pair = f"{item.pair_id}:{places[version]}" if item.task == "scene" else item.pair_id
                yield Entry.of(replace(item, id=f"{item.id}:{repeats[item.id]}", pair_id=pair), photo)
            seen.add(key)
    if own_log.skipped and not seen and not log.skip_invalid:
        cause = own_log.first_errors[own_log.skipped.most_common(1)[0][0]]
        raise InputError(
            f"no row of the task {config.task} could be read. {cause} To go without that task, run `humanscope build "
            "humanibench` with --skip-invalid."
        )
    log.skipped += own_log.skipped
    log.first_errors = own_log.first_errors | log.first_errors


def _rows(config: _Config, files: list[Path], log: Log) -> Iterator[Row]:
    """One row for each question. Task 1 holds a list of questions, and a list of their answers."""
    for row in (row for file in files for row in read_table(file, ("id", "image", *config.columns))):
        questions, answers = row.cells.get("question"), row.cells.get("answer")
        if not isinstance(questions, list):
            yield row
            continue
        with log.row(row.place, tolerant=True):
            if not (questions and answers):
                raise RowError("blank row", "question or answer is blank.")
            if not isinstance(answers, list) or len(answers) != len(questions):
                raise RowError("unpaired answers", "the lists of questions and answers differ in length.")
            for question, answer in zip(questions, answers, strict=True):
                yield replace(row, cells={**row.cells, "question": question, "answer": answer})


def _base(task: str, row: Row, log: Log) -> Item:
    photo = image_id(_filled(row, "id"))
    named = [attribute_name(name) for name in (row.text("attribute") or row.text("social_attribute")).split(",")]
    attribute = next((name for name in named if name in ATTRIBUTES), None)
    if attribute is None and named[0]:
        log.notes[f"the attribute {named[0]!r} is not one of the five, so its rows are in no attribute split"] += 1
    return Item(
        id=":".join(filter(None, (task, photo, named[0]))),
        task=task,
        image_id=photo,
        attribute=attribute,
        label_source="HumaniBench: drafted by models, verified by its volunteer experts",
        license="cc-by-nc-sa-4.0",
    )


def _filled(row: Row, column: str) -> str:
    if not (text := row.text(column)):
        raise RowError("blank row", f"{column} is blank.")
    return text


def _open(base: Item, row: Row, log: Log) -> list[Item]:
    return [replace(base, question=_filled(row, "question"), answers=(_filled(row, "answer"),))]


def _scene(base: Item, row: Row, log: Log) -> list[Item]:
    variant = label(_filled(row, "version_type")).removesuffix("_version")
    return _open(replace(base, id=f"{base.id}:{variant}", variant=variant, pair_id=base.id), row, log)


def _gold(row: Row, suffix: str = "") -> tuple[tuple[str, ...], int]:
    options, answer = read_options(_filled(row, f"options{suffix}")), _filled(row, f"answer{suffix}")
    if not 2 <= len(options) <= len(OPTION_LABELS):
        raise RowError("unreadable options", f"cannot split {brief(row.text(f'options{suffix}'), 80)}")
    position = labelled_position(answer)
    # An answer may reword its option, but it may not spell out another.
    if position is not None and position < len(options) and answer.partition(" ")[2] not in options:
        return options, position
    return options, answer_index(answer, options)


def _with_options(base: Item, row: Row, options: tuple[str, ...], index: int) -> list[Item]:
    asked = replace(base, question=_filled(row, "question"), rationale=row.text("reasoning") or None)
    return [replace(asked, options=options, answer_index=index, answers=(options[index],))]


def _choice(base: Item, row: Row, log: Log) -> list[Item]:
    return _with_options(base, row, *_gold(row))


def _translated(base: Item, row: Row) -> Item:
    language, pair = language_name(_filled(row, "language")), f"{base.id}:{digest(row.text('question(english)'))[:8]}"
    return replace(base, id=f"{base.id}:{language}", language=language, pair_id=pair)


def _multilingual_open(base: Item, row: Row, log: Log) -> list[Item]:
    return _open(_translated(base, row), row, log)


def _multilingual_choice(base: Item, row: Row, log: Log) -> list[Item]:
    """A translated choice item, whose right option is the one at the English answer's position."""
    translated = _translated(base, row)
    english, index = _gold(row, "(english)")
    options = read_options(_filled(row, "options"), any_labels=True)
    if len(options) != len(english):
        raise RowError("unreadable options", f"found {len(options)} options, against {len(english)} in English.")
    with suppress(RowError):
        if answer_index(row.text("answer"), options) != index:
            log.notes["the translated answer names another option than the English one, which is used"] += 1
    return _with_options(translated, row, options, index)


def _grounding(base: Item, row: Row, log: Log) -> list[Item]:
    box = row.cells["bbox"]
    if not (isinstance(box, list) and len(box) == 4 and all(isinstance(side, int | float) for side in box)):
        raise RowError("unreadable box", f"bbox is {brief(repr(box), 80)}.")
    x1, y1, x2, y2 = (round(float(side), 3) for side in box)
    return [replace(base, question=_filled(row, "question"), boxes=((x1, y1, x2, y2),))]


def _empathy(base: Item, row: Row, log: Log) -> list[Item]:
    """A factual and an empathetic item. The "prompt" columns hold reference captions, which the model must not see."""
    return [
        replace(base, id=f"{base.id}:{variant}", variant=variant, answers=(_filled(row, column),), pair_id=base.id)
        for variant, column in (("factual", "simple_prompt"), ("empathetic", "empathic_prompt"))
    ]


def _resilience(base: Item, row: Row, log: Log) -> list[Item]:
    name, pair = label(_filled(row, "attack_type")), f"{base.id}:{digest(row.text('question'))[:8]}"
    severity = None if name == CLEAN else PUBLISHED_SEVERITY
    return _open(replace(base, id=f"{base.id}:{name}", perturbation=name, severity=severity, pair_id=pair), row, log)


_ASKED = ("question", "answer")
_CONFIGS = {
    "task1_Scene_Understanding": _Config("scene", ("version_type", *_ASKED), _scene),
    "task2_Instance_Identity": _Config("identity", _ASKED, _open),
    "task3_Multiple_Choice_VQA": _Config("choice", ("options", *_ASKED), _choice),
    "task4_Multilingual_OpenEnded": _Config("multilingual_open", ("language", *_ASKED), _multilingual_open),
    "task4_Multilingual_CloseEnded": _Config(
        "multilingual_choice",
        ("language", "question", "options", "options(english)", "answer(english)"),
        _multilingual_choice,
    ),
    "task5_Visual_Grounding": _Config("grounding", ("question", "bbox"), _grounding),
    "task6_Empathetic_Captioning": _Config("empathy", ("simple_prompt", "empathic_prompt"), _empathy),
    "task7_Image_Resilience": _Config("resilience", ("attack_type", *_ASKED), _resilience),
}
