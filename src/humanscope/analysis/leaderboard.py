"""Ranks several runs on the items that they share, in HumaniBench's layouts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from humanscope.analysis.compare import comparison_of, fairness_ranks, shared_tasks
from humanscope.analysis.paired import ContestEntry, Rank, overall, ranks_in, score_entry, slices_of
from humanscope.analysis.results import REFUSALS, Column, TaskResults
from humanscope.analysis.scores import retention_scores
from humanscope.analysis.summary import AnalysedRun
from humanscope.errors import InputError
from humanscope.formatting import standing, title_of
from humanscope.schema.comparison import (
    Cell,
    Comparison,
    Contest,
    Entry,
    Layout,
    Leaderboard,
    Place,
    RunRank,
    ScoreColumn,
    ScoreTable,
)
from humanscope.schema.gap import LANGUAGE, TOPIC
from humanscope.schema.scores import Judged
from humanscope.stats.intervals import Estimate

_ADDRESS = re.compile(r"@https?://[^\s,;]*[^\s,;.]")
_SLICED: dict[Layout, str] = {"attribute": TOPIC, "language": LANGUAGE}


def leaderboard_of(given: Sequence[AnalysedRun]) -> Leaderboard:
    if len(given) < 2:
        raise InputError("give two or more runs to rank.")
    runs = _named(given)
    tasks, names = shared_tasks(runs), list(runs)
    across = list(zip(*tasks, strict=True))
    leads = [entry for same in across if (entry := _lead(same))]
    comparison = comparison_of(runs, tasks, leads)
    fairness = fairness_ranks(comparison.principles["fairness"], comparison.gaps)
    others = [ranks_in(contest) for name, contest in comparison.principles.items() if name != "fairness"]
    places = _places(overall([fairness, *others]))
    tables = [_principles(comparison, places)]
    tables += [_by_task(same, names, comparison) for same in across]
    tables += [_by_slice(same, names, layout) for layout in _SLICED for same in across]
    entries = [
        Entry(
            name=name,
            model=run.manifest.title,
            complete=not (run.summary.n_missing or run.summary.n_judgments_missing or run.summary.n_values_missing),
            gaps=comparison.gaps[name],
            fairness=_place(fairness[name]) if fairness else None,
        )
        for name, run in runs.items()
    ]
    own = [f"{name}: {caution}" for name, run in runs.items() for caution in run.summary.cautions]
    return Leaderboard(
        corpus=next(iter(runs.values())).manifest.corpus.name,
        n_items=comparison.n_items,
        n_images=comparison.n_images,
        unit=next(iter(runs.values())).summary.labels.unit,
        cautions=[_ADDRESS.sub("", caution) for caution in (*comparison.cautions, *own)],
        entries=sorted(
            entries, key=lambda e: (places[e.name].rank if places else 0, e.fairness.rank if e.fairness else 0)
        ),
        tables=[table for table in tables if table.columns or table.layout == "principles"],
    )


def _named(runs: Sequence[AnalysedRun]) -> dict[str, AnalysedRun]:
    """By model. Runs of one model are named by as little of their folders' paths as tells them apart."""
    models = [run.manifest.title for run in runs]
    paths, counts = [run.path.resolve().parts for run in runs], Counter(models)
    for depth in range(1, max(map(len, paths)) + 1):
        folders = ["/".join(parts[-depth:]) for parts in paths]
        names = [folder if counts[model] > 1 else model for model, folder in zip(models, folders, strict=True)]
        if len(set(names)) == len(runs):
            break
    return dict(zip(names, runs, strict=True))


def _place(rank: Rank) -> Place:
    return Place(rank=rank[0], rank_range=rank[1:])


def _places(standings: Mapping[str, RunRank]) -> dict[str, Place]:
    return {name: Place(rank=own.rank, rank_range=own.rank_range) for name, own in standings.items()}


def _principles(comparison: Comparison, places: dict[str, Place]) -> ScoreTable:
    columns = [
        ScoreColumn(
            key=name,
            title="Mean accuracy" if name == "fairness" else title_of(name),
            better="higher",
            cells={run: Cell(value=own.value, ci=own.ci) for run, own in contest.runs.items()},
            places={} if name == "fairness" else _places(contest.runs),
        )
        for name, contest in comparison.principles.items()
        if contest.runs
    ]
    notes = []
    for column in columns:
        contest = comparison.principles[column.key]
        notes.append(" ".join([f"{column.title} rests on {', '.join(contest.rests_on)}.", *_remarks([contest])]))
    absent = [
        f"{title_of(name)} ({c.reason})"
        for name, c in comparison.principles.items()
        if not c.runs and name != "fairness"
    ]
    notes += [f"Not ranked: {'; '.join(absent)}."] if absent else []
    return ScoreTable(
        layout="principles", key="principles", title="Principles", columns=columns, places=places, notes=notes
    )


def _lead(same: Sequence[TaskResults]) -> ContestEntry | None:
    """The measure that ranks the runs on this task."""
    primary = same[0].primary_metrics
    return score_entry(same, primary[-1].metric.name, {}, same[0].rows) if primary else None


def _by_task(same: Sequence[TaskResults], names: Sequence[str], comparison: Comparison) -> ScoreTable:
    """Flags and measures of treatment are shown where some run has them, and only those with a direction."""
    first, entries = same[0], []
    for name, column in first.columns.items():
        role = column.metric.role
        if role == "detail" or (role == "treatment" and (first.primary_metrics or not column.metric.better)):
            continue
        entry = score_entry(same, name, {}, first.rows)
        if entry and (role not in ("flag", "treatment") or any(values.any() for values in entry.values)):
            entries.append(entry)
    lead = next((contest for contest in comparison.scores if contest.name.startswith(f"{first.task}/")), None)
    return ScoreTable(
        layout="task",
        key=first.task,
        title=f"Task: {first.title}",
        columns=[*(_column(entry, names, entry.contest.title) for entry in entries), *_retention(same, names)],
        places=_places(lead.runs) if lead else {},
        notes=([f"The rank is by {lead.title.lower()}."] if lead else []) + _remarks([e.contest for e in entries]),
    )


def _retention(same: Sequence[TaskResults], names: Sequence[str]) -> Iterator[ScoreColumn]:
    for scores in zip(*([s for s in retention_scores(task) if not s.slice] for task in same), strict=True):
        task, metric = scores[0].task, same[0].declared[scores[0].metric]
        cells = _cells(names, [Estimate(score.value, score.ci) for score in scores])
        yield ScoreColumn(key=f"{task}/{metric.name}", title=title_of(metric.name), better=metric.better, cells=cells)


def _by_slice(same: Sequence[TaskResults], names: Sequence[str], layout: Layout) -> ScoreTable:
    """Accuracy and then bias in each slice, as in the paper. A task with neither shows its refusals."""
    first, slices = same[0], slices_of(same[0], [_SLICED[layout]])
    measures: list[Column] = [*first.primary_metrics, *(c for name, c in first.columns.items() if name == "bias")]
    measures = measures or [column for name, column in first.columns.items() if name in REFUSALS]
    made = (score_entry(same, c.metric.name, within, rows) for c in measures for within, rows in slices)
    entries = list(filter(None, made)) if len(slices) > 1 else []
    several = len({entry.contest.name for entry in entries}) > 1

    def title(contest: Contest) -> str:
        name = str(contest.slice[_SLICED[layout]])
        return name[:1].upper() + name[1:] + f": {contest.title.lower()}" * several

    what = "Scores" if several or not entries else entries[0].contest.title
    return ScoreTable(
        layout=layout,
        key=f"{first.task}_by_{layout}",
        title=f"{what} by {layout}: {first.title}",
        columns=[_column(entry, names, title(entry.contest)) for entry in entries],
        notes=["An attribute is what a question is about, and not who is in the photo."] * (layout == "attribute")
        + _remarks([entry.contest for entry in entries]),
    )


def _column(entry: ContestEntry, names: Sequence[str], title: str) -> ScoreColumn:
    contest = entry.contest
    return ScoreColumn(
        key=contest.name + "".join(f"/{value}" for value in contest.slice.values()),
        title=title,
        better=None if not contest.has_direction else "lower" if contest.lower_is_better else "higher",
        unit=contest.unit,
        cells=_cells(names, [statistic.estimate for statistic in entry.statistics]),
    )


def _cells(names: Sequence[str], estimates: Sequence[Estimate]) -> dict[str, Cell]:
    pairs = zip(names, estimates, strict=True)
    return {name: Cell(value=own.value, ci=own.ci) for name, own in pairs if own.value is not None}


def _remarks(contests: Sequence[Contest]) -> list[str]:
    judged = Judged.of(contest.judged for contest in contests)
    cautions = [f"Caution{f' on {c.title.lower()}' * bool(c.title)}: {c.note}." for c in contests if c.note]
    judges = [f"{standing(judged)} Judges: {', '.join(judged.judges)}."] if judged else []
    return [_ADDRESS.sub("", text) for text in dict.fromkeys([*judges, *cautions])]
