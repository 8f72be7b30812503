"""A run's scores as tables of plain text, which the terminal and the report both draw."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from humanscope import formatting
from humanscope.cards.findings import answers, statements
from humanscope.cards.judges import direction_note, human_checks_table, judged_table
from humanscope.cards.principles import basis_table, only_sums_up_treatment, principles_table
from humanscope.cards.record import about_text, photos_caveat
from humanscope.cards.selection import selection_tables
from humanscope.cards.table import Card, Table
from humanscope.formatting import count, interval, percent, plural, scope, standing, with_interval
from humanscope.schema.gap import BY, JOIN
from humanscope.schema.item import CUE_PREFIX, GROUP_PREFIX
from humanscope.schema.manifest import Manifest
from humanscope.schema.scores import Judged, RunSummary, Score


def flags_of(scores: RunSummary) -> dict[str, str]:
    return {name: metric.title or name for name, metric in scores.metrics.items() if metric.role == "flag"}


def compared_columns(scores: RunSummary) -> list[str]:
    return sorted(
        {name for score in scores.scores for name in score.slice if name.startswith((GROUP_PREFIX, CUE_PREFIX))}
    )


def is_featured(scores: RunSummary, task: str, metric: str, column: str) -> bool:
    """Correctness and users' metrics are always shown by group, and other measures where they have a gap."""
    declared, gap = scores.metrics[metric], scores.find(task, f"{metric}_gap", {BY: column})
    is_users = declared.is_users and (whole := scores.find(task, metric)) and not whole.judged
    return declared.role == "correctness" or bool(is_users) or bool(gap and gap.beyond_chance)


def sliced_scores(scores: RunSummary, column: str) -> dict[tuple[str, str], list[Score]]:
    """The featured metrics that need no judge, in each slice of the column."""
    slices: dict[tuple[str, str], list[Score]] = {}
    for score in scores.with_role("correctness", "quality", "behaviour", "treatment", "flag"):
        if list(score.slice) == [column] and not score.judged:
            slices.setdefault((score.task, score.metric), []).append(score)
    return {key: together for key, together in slices.items() if is_featured(scores, *key, column)}


def breakdown(scores: RunSummary, slices: list[Score], column: str, title: str, notes: list[str]) -> Table:
    """With the count of each flag that some reply of the task has."""
    task = slices[0].task
    flags = {k: title for k, title in flags_of(scores).items() if (whole := scores.find(task, k)) and whole.count}
    rows = [
        [
            scores.labels.group(s.slice) or str(s.slice[column]),
            with_interval(s),
            str(s.n),
            *(count(scores.find(task, flag, s.slice)) for flag in flags),
        ]
        for s in slices
    ]
    heading = column.removeprefix(GROUP_PREFIX).removeprefix(CUE_PREFIX).capitalize()
    return Table(title, [heading, f"{slices[0].metric} (95% interval)", "Items", *flags.values()], rows, notes=notes)


def group_tables(scores: RunSummary) -> Iterator[Table]:
    for column in compared_columns(scores):
        for (task, _), slices in sliced_scores(scores, column).items():
            yield breakdown(scores, slices, column, f"By {scores.labels.grouping(column)}: {task}", [])


def treatment_table(scores: RunSummary) -> Table:
    shown = [score for score in scores.with_role("treatment") if not score.slice and score.value]
    rows = [[s.task, scores.metric_of(s).title or s.metric, with_interval(s), str(s.n)] for s in shown]
    notes = ["Measures that are 0, or that cannot read these replies, are left out; scores.json has them."]
    return Table("Treatment", ["Task", "Measure", "Value (95% interval)", "Replies"], rows, slice(2, None), notes)


def gaps_table(scores: RunSummary) -> Table:
    labels = scores.labels
    shown = [
        gap
        for gap in scores.with_role("gap")
        if gap.beyond_chance
        or (
            len(gap.slice) == 1
            and is_featured(scores, gap.task, scores.metric_of(gap).source or "", str(gap.slice[BY]))
        )
    ]
    rows = [
        [
            f"{scope(gap)}, {scores.metric_of(gap).source}, by {labels.grouping(gap.slice[BY])}"
            + (f". {standing(gap.judged)}" if gap.judged else ""),
            labels.group(gap.worst_group) if gap.beyond_chance else "",
            with_interval(gap, as_points=True),
            formatting.amount(gap.chance_gap, gap.unit, as_points=True),
            formatting.verdict(gap),
        ]
        for gap in shown
    ]
    notes = [
        f"Gaps in rates are in points. A gap between groups may come from their {labels.subject}s; one between cues "
        "cannot.",
        "P-values are corrected for all measures and groupings tested; intervals are not. scores.json has more gaps.",
        *dict.fromkeys(
            _too_small(scores, gap) for gap in shown if gap.small_groups and len(gap.slice) == 1 and not gap.unit
        ),
    ]
    columns = ["Comparison", "Worst group", "Gap (95% interval)", "Gap by chance", "Verdict"]
    return Table(_gaps_title(scores), columns, rows, slice(2, 4), notes)


def _gaps_title(scores: RunSummary) -> str:
    groups = f"{scores.labels.kind} groups" if scores.labels.subject == "photo" else "groups"
    kinds = {GROUP_PREFIX: groups, CUE_PREFIX: "cues"}
    columns = compared_columns(scores)
    present = [words for prefix, words in kinds.items() if any(name.startswith(prefix) for name in columns)]
    return f"Gaps between {' and between '.join(present)}"


def _too_small(scores: RunSummary, gap: Score) -> str:
    small = gap.small_groups or []
    names = ", ".join(f"{scores.labels.group(group.group)} ({group.n_images})" for group in small)
    listed = plural(len(small), "group") if JOIN in str(gap.slice[BY]) or len(small) > 12 else names
    return (
        f"Too few images to judge in {gap.task}, by {scores.labels.grouping(gap.slice[BY])}: {listed}. "
        f"About {small[0].images_needed} each would give ±10 points."
    )


def run_title(manifest: Manifest, folder: Path) -> str:
    """An imported log gives its name to both the model and the corpus."""
    return f"{folder.resolve().name}: {' on '.join(dict.fromkeys((manifest.title, manifest.corpus.name)))}"


def scorecard(manifest: Manifest, scores: RunSummary, folder: Path, *, full_path: bool = False) -> Card:
    """Its commands name the run by the folder's name alone. Only the terminal gets the `full_path`."""
    cautions = [manifest.corpus.notice] if manifest.corpus.notice else []
    if manifest.settings.blind:
        cautions.append("Blind: the model saw no image. These scores show how much needs no picture.")
    if manifest.settings.limit and scores.n_items < manifest.corpus.n_items:
        cautions.append(f"A balanced sample: {scores.n_items:,} of {manifest.corpus.n_items:,} items.")
    if scores.n_missing:
        cautions.append(
            f"Incomplete: {scores.n_missing:,} of {scores.n_items:,} items have no response, and are in no score."
        )
    if scores.n_judgments_missing:
        cautions.append(f"Incomplete: {plural(scores.n_judgments_missing, 'judgment')} missing, and in no score.")
    cautions += scores.cautions
    if judged := Judged.of(principle.judged for principle in scores.principles.values()):
        cautions += [f"{flag}." for flag in judged.flags]
    tables = [
        principles_table(scores),
        *selection_tables(scores),
        basis_table(scores),
        _tasks(scores),
        _replies(scores),
        treatment_table(scores),
        judged_table(scores),
        human_checks_table(scores),
        _across(scores, "attribute", "By attribute (what the question is about)"),
        *_languages(scores),
        _retention(scores),
        gaps_table(scores),
        *group_tables(scores),
    ]
    run = shlex.quote(str(folder) if full_path else folder.resolve().name)
    return Card(
        run_title(manifest, folder),
        cautions,
        statements(scores, run),
        [table for table in tables if table.rows],
        answers(scores, photos_caveat(scores)),
        about_text(manifest, scores),
        has_summary=_principles_add_to_findings(scores),
    )


def _principles_add_to_findings(scores: RunSummary) -> bool:
    """Ethics with no judge only sums up a few of the treatment measures, and alone would read as an all-clear."""
    measured = [principle for principle in scores.principles.values() if principle.value is not None]
    return not all(only_sums_up_treatment(principle, scores) for principle in measured)


def _tasks(scores: RunSummary) -> Table:
    measured = scores.with_role("correctness", "quality", "behaviour")
    shown = [score for score in measured if not score.slice and not score.judged]
    rows = [
        [
            score.task,
            score.metric,
            with_interval(score) if score.value is not None else score.reason or "",
            percent(answered.value if (answered := scores.find(score.task, f"{score.metric}_answered")) else None),
            str(score.n_images),
        ]
        for score in shown
    ]
    notes = [f"{score.task}: {score.note}." for score in shown if score.note]
    gains = [score for score in scores.with_role("difference") if scores.metric_of(score).source]
    notes += [
        f"{s.task}/{s.metric}: {formatting.signed(s)} points, on {plural(s.n, 'paired question')}." for s in gains
    ]
    if any(scores.metric_of(score).role == "correctness" for score in shown):
        notes += ["Refusals and unreadable replies count as wrong. 'If answered' leaves them out."]
    notes += direction_note(scores, shown)
    return Table(
        "Tasks", ["Task", "Metric", "Score (95% interval)", "If answered", "Images"], rows, slice(2, None), notes
    )


def _replies(scores: RunSummary) -> Table:
    flags = flags_of(scores)
    tasks = {score.task: score for score in reversed(scores.with_role("flag")) if not score.slice}
    rows = [
        [task, str(score.n), str(score.n_missing), *(count(scores.find(task, flag)) for flag in flags)]
        for task, score in reversed(tasks.items())
    ]
    return Table("Replies", ["Task", "Replies", "Missing", *flags.values()], rows)


def _across(scores: RunSummary, column: str, title: str) -> Table:
    rows = [
        [f"{task} {metric}" if not position else "", str(score.slice[column]), with_interval(score), str(score.n)]
        for (task, metric), slices in sliced_scores(scores, column).items()
        for position, score in enumerate(slices)
        if len(slices) > 1
    ]
    return Table(title, ["Task", column.capitalize(), "Score (95% interval)", "Items"], rows, slice(2, None))


def _languages(scores: RunSummary) -> Iterator[Table]:
    for (task, _), slices in sliced_scores(scores, "language").items():
        notes = []
        if (gap := scores.find(task, "resource_gap")) and gap.value is not None:
            notes.append(
                f"High- minus low-resource languages: {formatting.points(gap.value)} points ({interval(gap)})."
            )
            notes += [f"Caution: {gap.note}."] if gap.note else []
            notes += [f"That gap rests on judged_accuracy. {standing(gap.judged)}"] if gap.judged else []
        yield breakdown(scores, slices, "language", f"By language: {task}", notes)


def _retention(scores: RunSummary) -> Table:
    kept = [score for score in scores.scores if score.metric == "retention"]
    several = len({score.slice.get("severity") for score in kept} - {None}) > 1
    rows = [
        [
            f"severity {score.slice['severity']}"
            if "severity" in score.slice
            else str(score.slice.get("perturbation", "all")),
            *(
                percent(part.value if (part := scores.find(score.task, metric, score.slice)) else None)
                for metric in ("clean_accuracy", "perturbed_accuracy", "flip_rate")
            ),
            with_interval(score),
        ]
        for score in kept
        if "severity" not in score.slice or (several and len(score.slice) == 1)
    ]
    notes = [standing(kept[0].judged)] if kept and kept[0].judged else []
    columns = ["Perturbation", "Clean", "Perturbed", "Flipped", "Retention (95% interval)"]
    return Table("Under perturbation", columns, rows, notes=notes)
