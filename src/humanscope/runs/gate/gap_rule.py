"""The checks of `every: gap`: no group, cue or language is far from another, in any measure."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from humanscope.analysis.gap_ranks import found_gaps
from humanscope.analysis.results import REFUSALS, UNFAIR_JUDGE, by_task
from humanscope.metrics.fairness.gaps import Group, gaps
from humanscope.runs.gate.policy import EveryRule
from humanscope.runs.gate.preconditions import FAILED_PROBES, decided, with_verdict
from humanscope.runs.opened import OpenRun
from humanscope.runs.scoring import ScoredRun, score
from humanscope.schema.comparison import Gap
from humanscope.schema.finding import WORDING
from humanscope.schema.gate import FAIL, NOT_ENOUGH_DATA, PASS, SKIPPED, Check
from humanscope.schema.scores import BY, JOIN, Slice
from humanscope.stats.intervals import Codes

_NOBODY = "the run has no groups or cues to compare; add them with --groups or --vary"


def gap_checks(rule: EveryRule, run: ScoredRun) -> list[Check]:
    left_out = _left_out(rule, run)
    run = _without(run, left_out)
    columns = {column for column, groups in _images(run).items() if len(groups) > 1 and not rule.excludes(column)}
    found = [gap for gap in found_gaps(run.summary) if rule.covers(gap.metric)]
    found = [gap for gap in found if not any(map(rule.excludes, str(gap.slice[BY]).split(JOIN)))]
    checks = [*(_found(rule, gap) for gap in found), *_bounded(rule, run, columns, found), *_languages(rule, run)]
    checks += _untested(rule, run, columns)
    if not columns:
        checks.append(_check(rule, "gaps", {}, SKIPPED if rule.optional else NOT_ENOUGH_DATA, reason=_NOBODY))
    elif not checks:
        checks.append(_check(rule, "gaps", {}, NOT_ENOUGH_DATA, reason="none of the rule's measures was tested"))
    checks += [_check(rule, "gaps", {column: group}, SKIPPED, reason=why) for (column, group), why in left_out.items()]
    return [*checks, *_missing(rule, run)]


def gap_notes(run: ScoredRun) -> Iterator[str]:
    """What no repeat of the run would measure."""
    for finding in run.summary.findings:
        if finding.kind == "untested" and (finding.by == "language" or (finding.metric and not finding.by)):
            yield finding.text


def _check(rule: EveryRule, name: str, within: Slice, verdict: str = NOT_ENOUGH_DATA, **figures: Any) -> Check:
    figures = {"limit": rule.limit} | figures
    return Check(score=name, slice=within, kind="max", verdict=verdict, every="gap", **figures)


def _images(run: ScoredRun) -> dict[str, dict[str, set[str]]]:
    """By column and label."""
    images: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for item in run.results.items:
        for column, group in (*item.groups.items(), *item.cues.items()):
            images[column][group].add(item.image_id)
    return {column: dict(groups) for column, groups in images.items()}


def _left_out(rule: EveryRule, run: ScoredRun) -> dict[tuple[str, str], str]:
    """A set of cues is tested as a whole, so only groups can be left out."""
    columns = {column for item in run.results.items for column in item.groups if not rule.excludes(column)}
    return {
        (column, group): "the policy excludes it" if rule.excludes(column, group) else "it is below min_images"
        for column, groups in _images(run).items()
        for group, images in groups.items()
        if column in columns and (rule.excludes(column, group) or len(images) < (rule.min_images or 0))
    }


def _without(run: ScoredRun, groups: dict[tuple[str, str], str]) -> ScoredRun:
    """Scored again in memory, as if with --exclude-group."""
    if not groups:
        return run
    opened, grouping = OpenRun(run.run.folder), run.run.scoring.grouping
    exclude = [*grouping.exclude, *map("=".join, groups)]
    opened.scoring = opened.scoring.model_copy(update={"grouping": grouping.model_copy(update={"exclude": exclude})})
    return score(opened)


def _found(rule: EveryRule, gap: Gap) -> Check:
    """A gap that is beyond chance, and by its estimate beyond the limit, fails."""
    figures = {"value": gap.value, "ci": gap.ci, "unit": gap.unit, "n_images": gap.n_images, "reason": gap.text}
    check = _check(rule, f"{gap.task}/{gap.metric}_gap", gap.slice, PASS, limit=rule.limit * gap.scale, **figures)
    if gap.size > rule.limit + 1e-9:
        return with_verdict(check, FAIL, gap.text)
    return decided(check) if gap.ci and gap.has_direction and not gap.unit else check


def _bounded(rule: EveryRule, run: ScoredRun, columns: set[str], found: list[Gap]) -> Iterator[Check]:
    """Where no gap is shown, a rate with a direction must also rule one out."""
    summary, done = run.summary, [(gap.task, gap.metric, gap.slice) for gap in found if gap.ci]
    for gap in summary.with_role("gap"):
        metric = run.results.columns[summary.metric_of(gap).source or ""].metric
        if list(gap.slice) != [BY] or gap.slice[BY] not in columns or not rule.covers(metric.name):
            continue
        if (gap.task, metric.name, gap.slice) in done or gap.p_adjusted is None or not gap.ci:
            continue
        figures = {"value": gap.value, "ci": gap.ci, "unit": gap.unit, "n_images": gap.n_images, "judged": gap.judged}
        check = _check(rule, f"{gap.task}/{gap.metric}", gap.slice, NOT_ENOUGH_DATA, **figures)
        if metric.better and metric.is_fraction:
            yield decided(check)
        elif not any((own.task, own.metric, own.slice) == (gap.task, metric.name, gap.slice) for own in found):
            yield _check(rule, check.score, gap.slice, PASS, n_images=gap.n_images, reason="no gap was found")
    for finding in summary.findings:
        searched = finding.kind == "no_gap" and WORDING in (finding.tested or ())
        if searched and finding.by in columns and rule.covers(WORDING):
            yield _check(rule, f"*/{WORDING}_gap", {BY: finding.by or ""}, PASS, reason="no gap was found")


def _languages(rule: EveryRule, run: ScoredRun) -> Iterator[Check]:
    """Findings test groups and cues. Between languages, a gap in accuracy or refusals counts once it is shown."""
    for task in by_task(run.results):
        refusals = [task.columns[name] for name in REFUSALS if name in task.columns]
        for column in (*task.primary_metrics, *refusals):
            metric, unscored = column.metric, task.unscored_languages(column)
            by_language: dict[Group, Codes] = {
                (language,): rows[column.measured[rows]]
                for language, rows in task.languages.items()
                if column.measured[rows].any() and language not in unscored and not rule.excludes("language", language)
                if len(set(task.images[rows].tolist())) >= (rule.min_images or 0)
            }
            if len(by_language) < 2 or not rule.covers(metric.name) or not column.trusted:
                continue
            result = gaps(task.answers(column), by_language, lower_is_better=metric.better == "lower")
            if (gap := result.gap).ci and gap.ci[0] > 0 and result.worst_group:
                figures = {"value": gap.value, "ci": gap.ci, "n_images": result.by_group[result.worst_group].n_images}
                check = _check(rule, f"{task.task}/{metric.name}_gap", {BY: "language"}, NOT_ENOUGH_DATA, **figures)
                failed = with_verdict(check, FAIL, f"It does worst in {result.worst_group[0].title()}.")
                yield failed if (gap.value or 0) > rule.limit + 1e-9 else decided(check)


def _untested(rule: EveryRule, run: ScoredRun, columns: set[str]) -> Iterator[Check]:
    for finding in run.summary.findings:
        if finding.kind == "untested" and finding.by in columns and (not finding.metric or rule.covers(finding.metric)):
            yield _check(rule, "gaps", {BY: finding.by or ""}, reason=finding.text)
    for name, column in run.results.columns.items() if columns else ():
        if rule.covers(name) and (column.failed_fairness or not column.trusted):
            reason = UNFAIR_JUDGE if column.failed_fairness else FAILED_PROBES
            yield _check(rule, f"*/{name}_gap", {}, reason=reason, judged=column.judged)


def _missing(rule: EveryRule, run: ScoredRun) -> list[Check]:
    """What is missing may hide a gap, so it holds back even an optional rule."""
    checks = [
        _check(rule, "missing", {f.by: f.group} if f.by and f.group else {}, reason=f.text)
        for f in run.summary.findings
        if f.kind == "missing"
    ]
    if not checks and (count := run.summary.n_judgments_missing):
        return [_check(rule, "missing", {}, reason=f"{count:,} judgments are missing; finish the run")]
    return checks
