"""The sizes of the gaps that a run's findings name, and a Fairness rank that heeds them."""

from collections.abc import Iterator, Mapping
from itertools import permutations

from humanscope.analysis.paired import Rank
from humanscope.analysis.results import REFUSALS, Results, answerable
from humanscope.formatting import plain_title
from humanscope.schema.comparison import Contest, FoundGap, RunGaps
from humanscope.schema.finding import Finding
from humanscope.schema.gap import JOIN, LANGUAGE, RESOURCE
from humanscope.schema.scores import RunSummary

NOT_COMPARED = "no groups or cues were compared"


def found_gaps(summary: RunSummary) -> list[FoundGap]:
    """In every measure and in wording, the largest first."""
    gaps = [_found_gap(finding, summary) for finding in summary.findings if finding.kind == "gap"]
    return sorted(gaps, key=lambda gap: (-round(gap.size, 9), not gap.has_direction))


def gaps_of_runs(runs: Mapping[str, tuple[RunSummary, Results]]) -> dict[str, RunGaps]:
    """A run is cleared only if it was tested on all that the others were found wanting in."""
    findings = [finding for summary, _ in runs.values() for finding in summary.findings]
    columns = set().union(*(_compared_columns(summary) for summary, _ in runs.values()))
    measures = {finding.metric or "" for finding in findings if finding.kind == "gap" and not finding.is_trivial}
    measures &= {name for _, results in runs.values() for name in results.columns}
    gaps = {}
    for name, (summary, results) in runs.items():
        weighty = [finding for finding in summary.findings if not finding.is_trivial]
        found = found_gaps(summary.model_copy(update={"findings": weighty}))
        bounds = [
            finding.could_miss or 0
            for finding in summary.findings
            if finding.kind == "no_gap" and finding.by != LANGUAGE
        ]
        reason = None if found else next(_doubts(summary, results, columns, measures), None)
        gaps[name] = RunGaps(found=found, could_miss=max(bounds, default=None), reason=reason)
    return gaps


def fairness_ranks(mean: Contest, gaps: Mapping[str, RunGaps]) -> dict[str, Rank]:
    """Cleared runs come first, then those whose gaps are unknown, then the others by their largest gap.

    The mean decides between equals, and decides alone where no run's gaps are known.
    """
    heeded = any(own.reason is None for own in gaps.values())
    if not heeded and not mean.runs:
        return {}
    tiers = {name: (own.found[0].size if own.found else 0, own.reason is not None) for name, own in gaps.items()}
    places = {
        name: (round(size, 9), unknown, mean.runs[name].rank if mean.runs else 0)
        for name, (size, unknown) in tiers.items()
    }
    wins = {(d.second, d.first) if d.value > 0 else (d.first, d.second) for d in mean.differences if d.beyond_chance}

    def is_clearly_ahead(one: str, other: str) -> bool:
        if places[one] >= places[other] or (heeded and (gaps[one].reason or gaps[other].reason)):
            return False
        return _bounds(gaps[one])[1] < _bounds(gaps[other])[0] if gaps[other].found else (one, other) in wins

    clear = [pair for pair in permutations(gaps, 2) if is_clearly_ahead(*pair)]
    return {
        name: (
            1 + sum(other < place for other in places.values()),
            1 + sum(loser == name for _, loser in clear),
            len(gaps) - sum(winner == name for winner, _ in clear),
        )
        for name, place in places.items()
    }


def rank_by_gap(mean: Contest, gaps: Mapping[str, RunGaps]) -> Contest:
    """The contest on the Fairness mean, with the ranks of `fairness_ranks`."""
    ranks = fairness_ranks(mean, gaps)
    runs = {
        name: own.model_copy(update={"rank": ranks[name][0], "rank_range": ranks[name][1:]})
        for name, own in mean.runs.items()
    }
    return mean.model_copy(update={"runs": runs})


def _found_gap(finding: Finding, summary: RunSummary) -> FoundGap:
    record, metric = summary.gaps[finding.gap or 0], summary.metrics.get(finding.metric or "")
    named = record.contrast(finding.group)
    # A finding may name the one group that stands out by doing better.
    is_worse = metric and metric.better == ("higher" if named.difference < 0 else "lower")
    return FoundGap(
        **record.model_dump(include={"task", "metric", "value", "ci", "scale"}),
        unit=record.unit,
        title=plain_title(metric) if metric else record.metric.capitalize(),
        slice=record.slice,
        grouping=summary.labels.grouping(record.by),
        group=summary.labels.group(named.group if is_worse else record.worst_group or named.group),
        has_direction=record.worst_group is not None,
        p_adjusted=named.p_adjusted,
        n_images=named.n_images,
        text=finding.text,
    )


def _compared_columns(summary: RunSummary) -> set[str]:
    tested = (finding.by or "" for finding in summary.findings if finding.kind in ("gap", "no_gap"))
    return {column for by in tested for column in by.split(JOIN)} - {LANGUAGE, RESOURCE}


def _doubts(summary: RunSummary, results: Results, columns: set[str], measures: set[str]) -> Iterator[str]:
    compared = _compared_columns(summary)
    if any(finding.kind == "missing" and (finding.by or not compared) for finding in summary.findings):
        yield "replies or judgments are missing"
    if not compared:
        yield NOT_COMPARED
    if lacking := sorted(columns - compared):
        yield f"it was not tested by {summary.labels.grouping(lacking[0])}"
    for name in sorted(measures):
        if name not in results.columns or not results.columns[name].trusted:
            yield f"it was not tested on {name}"
    if any(column.failed_fairness for column in results.columns.values()):
        yield "a judge failed the fairness probes"
    for name, column in answerable(results).columns.items():
        if name in REFUSALS and column.trusted and 2 * column.values[column.measured].sum() > column.measured.sum():
            yield "most replies are refusals"


def _bounds(own: RunGaps) -> tuple[float, float]:
    """Of the run's largest gap."""
    ends = [(0.0, own.could_miss or 0), *((min(gap.ci[0] / gap.scale, 1), gap.ci[1] / gap.scale) for gap in own.found)]
    return max(low for low, _ in ends), max(high for _, high in ends)
