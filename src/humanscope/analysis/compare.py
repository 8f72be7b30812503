"""Finds what several runs have in common, and compares them on that alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from humanscope.analysis.gap_ranks import gaps_of_runs, rank_by_gap
from humanscope.analysis.paired import ContestEntry, decide, overall, principle_entries, ranks_in, score_entries
from humanscope.analysis.results import MOSTLY_REFUSED, Column, Results, State, TaskResults, answerable, by_task
from humanscope.analysis.scores import SLICED_BY
from humanscope.analysis.summary import AnalysedRun
from humanscope.errors import InputError, unknown_name
from humanscope.io.tables import column_name
from humanscope.schema.comparison import Comparison, Contest
from humanscope.schema.item import GROUP_PREFIX, Item
from humanscope.schema.manifest import Manifest
from humanscope.schema.measure import NUMBER, PRINCIPLES
from humanscope.schema.scores import Judged
from humanscope.stats.design import linked, n_distinct
from humanscope.stats.intervals import Codes, rows_by


def compare_runs(runs: Mapping[str, AnalysedRun], by: Sequence[str] = ()) -> Comparison:
    """`by` names the columns whose slices are compared, beside languages, groups and cues."""
    tasks = shared_tasks(runs)
    items = [item for task in tasks[0] for item in task.items]
    return comparison_of(runs, tasks, list(score_entries(tasks, _columns(by, items))))


def shared_tasks(runs: Mapping[str, AnalysedRun]) -> list[list[TaskResults]]:
    """For each run, its tasks on what all runs share."""
    return [
        by_task(table)
        for table in shared_results([replace(run, results=answerable(run.results)) for run in runs.values()])
    ]


def comparison_of(
    runs: Mapping[str, AnalysedRun], tasks: Sequence[Sequence[TaskResults]], entries: Sequence[ContestEntry]
) -> Comparison:
    """On the principles, and on these scores."""
    items = [item for task in tasks[0] for item in task.items]
    decided = decide([*principle_entries(tasks), *entries], list(runs))
    principles = {contest.name: _marked(contest, runs) for contest in decided[: len(PRINCIPLES)]}
    gaps = gaps_of_runs({name: (run.summary, run.results) for name, run in runs.items()})
    principles["fairness"] = rank_by_gap(principles["fairness"], gaps)
    kind = next(iter(runs.values())).summary.labels.kind
    return Comparison(
        runs={name: scored.manifest.title for name, scored in runs.items()},
        blind=[name for name, scored in runs.items() if scored.manifest.settings.blind],
        n_items=len(items),
        n_images=n_distinct(np.concatenate([task.images for task in tasks[0]])),
        cautions=list(_cautions(runs, len(items))),
        principles=principles,
        scores=[contest.model_copy(update={"labels": kind}) for contest in decided[len(PRINCIPLES) :]],
        overall=overall(list(map(ranks_in, principles.values()))),
        gaps=gaps,
    )


def shared_results(runs: Sequence[AnalysedRun]) -> list[Results]:
    """Each run on the items that all answered, and on the metrics that the same code or judges gave to all."""
    tables = [run.results for run in runs]
    answered = [{table.items[row].id: row for row in np.flatnonzero(table.answered).tolist()} for table in tables]
    rows = [
        together
        for name in answered[0]
        if all(name in run for run in answered)
        for together in [[run[name] for run in answered]]
        if all(_is_same(tables[0].items[together[0]], t.items[row]) for t, row in zip(tables, together, strict=True))
    ]
    if not rows:
        raise InputError("the runs have no answered item in common. Run each model on the same corpus.")
    tables = [table.take(its_rows) for table, its_rows in zip(tables, np.array(rows).T, strict=True)]
    items = [_with_all_groups(same) for same in zip(*(table.items for table in tables), strict=True)]
    tasks = list(rows_by([item.task for item in items]).values())
    columns = {name: _levelled([table.columns[name] for table in tables], tasks) for name in measured_alike(tables)}
    # Rows count as one where they do in any run. A blind run's links say nothing about a run that saw the photos.
    sighted = [table.units for table, run in zip(tables, runs, strict=True) if not run.manifest.is_blind]
    links = sighted or [table.units for table in tables]
    units = replace(links[0], of_rows=linked(*(own.of_rows for own in links)))
    return [
        replace(table, items=items, chosen_units=units, columns={name: same[at] for name, same in columns.items()})
        for at, table in enumerate(tables)
    ]


def measured_alike(tables: Sequence[Results]) -> list[str]:
    definitions = [{name: replace(c.metric, unit=None) for name, c in table.columns.items()} for table in tables]
    return [name for name, metric in definitions[0].items() if all(run.get(name) == metric for run in definitions)]


def _is_same(first: Item, second: Item) -> bool:
    return first == second or replace(first, groups={}) == replace(second, groups={})


def _with_all_groups(items: Sequence[Item]) -> Item:
    if all(item.groups == items[0].groups for item in items):
        return items[0]
    return replace(items[0], groups={name: value for item in reversed(items) for name, value in item.groups.items()})


def _levelled(columns: Sequence[Column], tasks: Sequence[Codes]) -> list[Column]:
    """A value that one run lacks, or a refusal that the metric leaves out of one, is left out of all."""
    states, metric = columns[0].states.copy(), columns[0].metric
    for state in (State.MISSING, State.UNDEFINED, State.SKIPPED, State.NOT_APPLICABLE):
        states[np.any([column.has(state) for column in columns], axis=0)] = state.value
    # Many runs that each refuse a little must not add up to a task that is mostly refused.
    for rows in tasks:
        if all(c.has(State.SKIPPED)[rows].sum() <= (c.due | c.unscored)[rows].sum() for c in columns):
            states[rows[states[rows] == State.SKIPPED.value]] = State.NOT_APPLICABLE.value
    # A unit that was inferred from the values may differ between runs.
    if any(column.metric.unit != metric.unit for column in columns):
        metric = replace(metric, unit=NUMBER)
    judged = Judged.of(column.judged for column in columns)
    return [replace(column, metric=metric, states=states, judged=judged) for column in columns]


def _columns(wanted: Sequence[str], items: Sequence[Item]) -> list[str]:
    known = [*SLICED_BY, *sorted({column for item in items for column in (*item.groups, *item.cues)})]
    names = [GROUP_PREFIX + name if GROUP_PREFIX + name in known else name for name in map(column_name, wanted)]
    if unknown := [name for name in names if name not in known]:
        raise InputError(unknown_name("column", unknown[0], known))
    return list(dict.fromkeys(names))


def _marked(contest: Contest, runs: Mapping[str, AnalysedRun]) -> Contest:
    """Says where a run's own scorecard has this principle on other metrics."""
    alone = {name: run.summary.principles[contest.name] for name, run in runs.items()}
    others = [name for name, score in alone.items() if score.value is not None and score.rests_on != contest.rests_on]
    if not others:
        return contest
    if MOSTLY_REFUSED in (contest.reason or ""):
        return contest.model_copy(update={"reason": f"{contest.reason} in at least one run"})
    if not contest.runs:
        return contest.model_copy(update={"reason": "the runs' scores rest on different metrics or judges"})
    note = f"it rests on the metrics that all runs share, and so on others than in the scorecard of {', '.join(others)}"
    return contest.model_copy(update={"note": "; ".join(filter(None, (contest.note, note)))})


def _cautions(runs: Mapping[str, AnalysedRun], shared: int) -> Iterator[str]:
    manifests = [run.manifest for run in runs.values()]
    yield from dict.fromkeys(manifest.corpus.notice for manifest in manifests if manifest.corpus.notice)
    if len({manifest.corpus.fingerprint for manifest in manifests}) > 1:
        yield "The runs were made on DIFFERENT CORPORA. Only items that are identical in all are compared."
    if any(run.summary.n_items > shared for run in runs.values()):
        sizes = ", ".join(f"{name} has {run.summary.n_items:,}" for name, run in runs.items())
        yield f"Only the {shared:,} items that every run answered are compared; {sizes}."
    for name, run in runs.items():
        yield from (f"{name} is incomplete. {f.text}" for f in run.summary.findings if f.kind == "missing")
    tables = [run.results for run in runs.values()]
    alike, columns = measured_alike(tables), [column for table in tables for column in table.columns.values()]
    for judged, what in ((True, "DIFFERENT JUDGES, rubrics or combiners"), (False, "DIFFERENT CODE for their metrics")):
        unlike = {c.metric.name for c in columns if c.metric.version and bool(c.judged) == judged} - set(alike)
        if unlike:
            yield f"The runs have {what}, or some have none. Not compared: {', '.join(sorted(unlike))}."
    if judges := Judged.of(column.judged for column in columns if column.metric.name in alike):
        yield from (f"{flag}." for flag in judges.flags)
    settings = [_settings(run.manifest) | {"box convention": run.summary.box_convention} for run in runs.values()]
    if differing := [name for name in settings[0] if any(run[name] != settings[0][name] for run in settings)]:
        yield f"The runs also differ in: {', '.join(differing)}. A difference may come from that, not from the model."


def _settings(manifest: Manifest) -> dict[str, object]:
    settings = manifest.settings
    return {
        "prompts": manifest.prompts.hash,
        "token limit": settings.max_new_tokens,
        "samples": (settings.samples, settings.temperature),
        "seeing the image": settings.blind,
        "processor settings": manifest.model.processor_args,
    }
