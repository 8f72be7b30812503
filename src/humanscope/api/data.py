"""The functions that build corpora and fuse judges. Each does what the command of its name does."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from humanscope.api.arguments import Place, TableLike, as_list, as_names, as_path
from humanscope.cards.fusion import fusion_page
from humanscope.cards.page import write_pages
from humanscope.dataset_scripts.build import open_source, with_defaults
from humanscope.dataset_scripts.locate import corpus_source
from humanscope.dataset_scripts.perturbations import PerturbationPlan
from humanscope.dataset_scripts.source import Log, Options
from humanscope.dataset_scripts.writer import write_corpus
from humanscope.fusion.fuse import FusionOptions, check_declaring, declare_panel, fuse_panel
from humanscope.io.table_formats import table_source
from humanscope.io.tables import column_mapping
from humanscope.io.text_files import takes_encoding
from humanscope.progress import notify, progress_bar
from humanscope.tasks.plugins import load_plugins


@takes_encoding
def build(
    kind: TableLike,
    source: TableLike = None,
    *,
    out: Place,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    plugins: Place | Sequence[Place] = (),
    perturb: bool | str | Sequence[str] | None = None,
    severity: int | str | Sequence[int] | None = None,
    skip_no_derivatives: bool = False,
    seed: int = 0,
    images: Place | None = None,
    captions: Place | None = None,
    vqa: Place | None = None,
    vqa_questions: Place | None = None,
    revision: str | None = None,
    license: str | None = None,
    label_source: str | None = None,
    self_reported: bool = False,
    per_cell: int | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
) -> Path:
    """Builds a corpus, and gives its folder. `build(frame, out=...)` is short for `build("table", frame, out=...)`.

    Args:
        kind: demo, humanibench, table, photos, coco, fairface, portraits, facet or corpus; or a table itself.
        source: The table, file, folder or Hub id to read.
        out: The folder to write. A corpus that is there is replaced.
        task: The task of a table's rows that name none.
        columns: Your column for each of ours, such as `{"answer": "label"}`.
        plugins: Python files or modules that register the table's tasks.
        perturb: True, or the perturbations to add copies with.
        severity: From 1 to 5, a list of those, or `"all"`. Default: 3.
        skip_no_derivatives: Perturb no image whose licence forbids sharing altered copies.
        seed: For perturbations and the order of FairFace's options.
        images: The folder of the images, if not beside the source.
        captions: For coco, a captions file.
        vqa: For coco, VQA answers as a table or VQA's annotations file.
        vqa_questions: For coco, the questions file that goes with VQA's annotations.
        revision: For humanibench, the revision on the Hub.
        license: The licence of rows that name none, such as cc-by-4.0.
        label_source: Who wrote the answers, for rows that do not say.
        self_reported: The pictured people gave their own group labels.
        per_cell: For portraits, the photos for each combination of race, gender and age. Default: 4.
        skip_invalid: Count and skip bad rows instead of stopping.
        encoding: As for `run`.
    """
    load_plugins(as_list(plugins))
    names = "all" if perturb is True else ",".join(as_list(perturb or None))
    plan = PerturbationPlan.parse(names, ",".join(map(str, as_list(severity))), seed, skip_no_derivatives)
    files = {"images": images, "captions": captions, "vqa": vqa, "vqa_questions": vqa_questions}
    paths: dict[str, Any] = {name: as_path(path, name) for name, path in files.items() if path}
    options = Options(
        **paths, revision=revision, seed=seed, task=task, per_cell=per_cell, columns=column_mapping(columns) or None
    )
    opened = open_source(
        corpus_source(kind), None if source is None else corpus_source(source), options, log := Log(skip_invalid)
    )
    write_corpus(
        with_defaults(opened, license=license, label_source=label_source, self_reported=self_reported),
        folder := as_path(out, "out"),
        log,
        plan=plan,
    )
    for message in (*log.skips(), *log.messages()):
        notify(message)
    return folder


@takes_encoding
def fuse(
    judges: TableLike,
    humans: TableLike = None,
    items: TableLike = None,
    *,
    out: Place,
    panel: str | Sequence[str] | None = None,
    combiner: str | None = None,
    dimensions: Mapping[str, str] | None = None,
    seed: int | None = None,
    declare: bool = False,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Learns to combine judges' scores, and tests whether that beats the best judge.

    Args:
        judges: A table of item_id, judge, family, dimension, repeat and score.
        humans: A table of item_id, rater, dimension and score; or EVA's or PARA's file.
        items: A table of item_id, group and optionally system.
        out: The folder for fusion.json, combiner.json and report.html.
        panel: The judges to use. Default: all.
        combiner: cautious (the default), which falls back towards the best judge; ridge; or boosting.
        dimensions: People's name for each of the judges' dimensions, where they differ.
        seed: For folds and resamples. Default: 0.
        declare: Fix the panel in `out`, and read no labels.
        encoding: As for `run`.

    Returns:
        The content of fusion.json, or with `declare`, that of declaration.json.
    """
    check_declaring(declare=declare, has_humans=humans is not None)
    folder, options = as_path(out, "out"), FusionOptions(as_names(panel), combiner, seed, dimensions or {})
    if declare:
        return declare_panel(table_source(judges), folder, options).model_dump(mode="json")
    groups = None if items is None else table_source(items)
    report = fuse_panel(table_source(judges), table_source(humans), groups, folder, options, notify, progress_bar)
    write_pages(folder / "report.html", [fusion_page(report)])
    return report
