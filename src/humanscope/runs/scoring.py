"""Scores a run folder from its own files, without the model or the corpus."""

from dataclasses import replace
from pathlib import Path

from humanscope.cards.report import report_page
from humanscope.core.errors import InputError
from humanscope.core.files import write_atomically
from humanscope.core.items import Item
from humanscope.core.scores import Scores
from humanscope.metrics.parsing.box_conventions import Convention
from humanscope.models.interface import Notify
from humanscope.runs.folder import RunFolder, Scoring
from humanscope.runs.groups import read_groups
from humanscope.tasks.reading import read_reply
from humanscope.tasks.scoring.aggregate import aggregate


def score_run(
    folder: RunFolder, *, groups: Path | None = None, box_convention: str | None = None, notify: Notify = lambda _: None
) -> Scores:
    """Writes scores.json and report.html. `groups` and `box_convention` hold for later scoring too."""
    manifest, items, replies = folder.manifest(), folder.items(), folder.replies()
    if strangers := replies.keys() - {item.id for item in items}:
        raise InputError(f"{folder.responses_file} answers {min(strangers)!r}, which is not an item of this run.")
    scoring = _choices(folder, items, groups, box_convention, notify)
    convention = scoring.box_convention or manifest.settings.box_convention
    outcomes = [
        read_reply(_labelled(item, scoring), replies.get(item.id), cot=manifest.settings.cot, box_convention=convention)
        for item in items
    ]
    scores = aggregate(outcomes, box_convention=convention, seed=manifest.settings.seed)
    scores.write(folder.scores_file)
    write_atomically(folder.report_file, [report_page(manifest, scores).encode("utf-8", "replace")])
    return scores


def _choices(
    folder: RunFolder, items: list[Item], groups: Path | None, convention: str | None, notify: Notify
) -> Scoring:
    scoring = folder.scoring()
    if convention:
        Convention.named(convention)
        scoring = scoring.model_copy(update={"box_convention": convention})
    if groups:
        images = {item.image_id for item in items}
        labels = read_groups(groups, images)
        matched = sum(bool(labels.get(image)) for image in images)
        unused = len(labels.keys() - images)
        notify(f"{groups} labels {matched} of this run's {len(images)} images; {unused} of its ids are not in the run.")
        scoring = scoring.model_copy(update={"groups": labels})
    if convention or groups:
        scoring.write(folder.scoring_file)
    return scoring


def _labelled(item: Item, scoring: Scoring) -> Item:
    labels = scoring.groups.get(item.image_id)
    return replace(item, groups={**item.groups, **labels}) if labels else item
