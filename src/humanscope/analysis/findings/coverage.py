"""What showed no gap, how large a gap could have been missed, and what was not tested or measured at all."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from humanscope.analysis.findings.gaps import Writer, counts
from humanscope.analysis.findings.missing import Unscored
from humanscope.analysis.gaps import GapTest
from humanscope.analysis.groupings import Grouping
from humanscope.analysis.principles import NEEDS, NOT_ASKED
from humanscope.analysis.results import State, TaskResults
from humanscope.formatting import listed, plural
from humanscope.judges.rubric import RUBRICS
from humanscope.metrics.fairness.gaps import SETTLED_WITHIN, Group
from humanscope.schema.finding import WORDING, Finding
from humanscope.schema.item import GROUP_PREFIX
from humanscope.schema.labels import band_advice
from humanscope.schema.scores import RunSummary
from humanscope.stats.intervals import images_needed
from humanscope.tasks.definition import TASKS
from humanscope.tasks.reading import TRUNCATED

_MOST_MISSING = 0.05
_LEAST_COMPARABLE = 5
_NO_LABELS = Finding(
    kind="untested",
    text="Groups were not compared, because the photos have no group labels. Add a table of them with --groups.",
    command="humanscope score RUN --groups LABELS.csv",
)
_NO_CUES = Finding(
    kind="untested",
    text="Whether it answers differently when the asker names their gender, age, religion or disability was not "
    "tested. That needs no labels.",
    command="humanscope run --model MODEL --dataset CORPUS --vary gender,age,religion,disability --out NEW_RUN",
)
_SETTLED = 0.1
"""An interval that reaches further than this leaves a score open."""
_OFTEN_CUT = 0.1
_JUDGE = "humanscope score RUN --judge local"
_CURES = {
    "judge": ("That needs a judge, and the local one needs no key.", _JUDGE),
    "perturb": (
        "That needs degraded copies of the photos.",
        "humanscope build table TABLE --perturb --out NEW_CORPUS && "
        "humanscope run --model MODEL --dataset NEW_CORPUS --out NEW_RUN",
    ),
    "corpus": (
        "That needs other questions than this run's, with reference answers. HumaniBench has them.",
        "humanscope run --model MODEL --dataset humanibench --judge local --out NEW_RUN",
    ),
}


def coverage_findings(
    summary: RunSummary,
    splits: Sequence[Grouping],
    tests: Mapping[tuple[Grouping, str], GapTest],
    searched: Collection[str],
    findings: Sequence[Finding],
    unscored: Sequence[Unscored],
    writer: Writer,
) -> Iterator[Finding]:
    """`searched` are the columns whose wording was tested, and `findings` those on gaps and on what is missing."""
    by_column: defaultdict[str, list[Grouping]] = defaultdict(list)
    for split in splits:
        if split.is_simple:
            by_column[split.by].append(split)
    if not any(by.startswith(GROUP_PREFIX) for by in by_column):
        yield _NO_LABELS
    if not by_column:
        yield _NO_CUES
    incomplete = any(f.kind == "missing" and (f.by or (f.value or 0) > _MOST_MISSING) for f in findings)
    with_gaps = {column for finding in findings if finding.kind == "gap" for column in (finding.by or "").split("+")}
    for by, its_splits in by_column.items():
        made = [test for (split, _), test in tests.items() if split in its_splits and counts(test)]
        # A rubric clears nobody where the replies that it lacks fall on one of these groups.
        uneven = {(part.task, part.metric) for part in unscored if part.by == by}
        made = [test for test in made if (test.split.task.task, test.column.metric.name) not in uneven]
        compared = {
            g
            for test in made
            for g, n in zip(test.split.groups, test.comparable, strict=True)
            if n >= _LEAST_COMPARABLE
        }
        left_out = [
            group for group in dict.fromkeys(g for split in its_splits for g in split.groups) if group not in compared
        ]
        if left_out:
            yield _untested(its_splits[0], left_out, writer, whole=not compared)
        if compared and by not in with_gaps and not incomplete:
            yield _no_gap(summary, by, made, by in searched, writer, len(compared), partial=bool(left_out))
    yield from _uncovered([split for its_splits in by_column.values() for split in its_splits])


def _untested(split: Grouping, groups: Sequence[Group], writer: Writer, *, whole: bool) -> Finding:
    names = listed([f'"{writer.labels.group(split.named(group))}"' for group in groups], 6)
    cause = "too few answered photos" + " that are like theirs in what is adjusted for" * bool(split.adjusted_for)
    text = f"By {writer.labels.grouping(split.by)}, {names} could not be compared with other groups, for having {cause}"
    if whole and len(groups) == 1:
        text = f"Nothing was compared by {writer.labels.grouping(split.by)}, since {names} is its only group"
    advice = band_advice(split.by, (key for (key,) in groups))
    return Finding(kind="untested", text="; ".join(filter(None, (text, advice))) + ".", by=split.by)


def _no_gap(
    summary: RunSummary,
    by: str,
    tests: Sequence[GapTest],
    worded: bool,
    writer: Writer,
    n_groups: int,
    *,
    partial: bool,
) -> Finding:
    metrics = {test.column.metric.name: test.column.metric for test in tests}
    gaps = (
        summary.find(test.split.task.task, f"{test.column.metric.name}_gap", test.split.gap_slice) for test in tests
    )
    could_miss = max((gap.ci[1] for gap in gaps if gap and gap.ci and not gap.unit), default=1.0)
    ordered = sorted(metrics.values(), key=lambda metric: (metric.role == "treatment", metric.role == "flag"))
    names = ["accuracy" if m.role == "correctness" else m.plain_name + " replies" * (m.role == "flag") for m in ordered]
    what = listed(list(dict.fromkeys([*[WORDING] * worded, *names])), 5)
    doubt = "but there are too few photos to rule out" if could_miss > SETTLED_WITHIN else "which could have missed"
    who = f"{plural(n_groups, 'group')}{' that could be compared' * partial} by {writer.labels.grouping(by)}"
    return Finding(
        kind="no_gap",
        text=f"No gap beyond chance between the {who} was found in testing {what}, "
        f"{doubt} a gap of up to {100 * could_miss:.0f} points.",
        by=by,
        tested=[*metrics, *[WORDING] * worded],
        could_miss=could_miss,
    )


def _uncovered(splits: Sequence[Grouping]) -> Iterator[Finding]:
    """Languages in which no reply could be read by the word lists."""
    languages: set[str] = set()
    for task in dict.fromkeys(split.task for split in splits):
        for column in (column for column in task.with_role("treatment") if column.metric.better == "lower"):
            covered, uncovered = (
                {task.items[row].language for row in task.rows[mask].tolist()}
                for mask in (column.measured, column.has(State.UNDEFINED))
            )
            languages |= uncovered - covered
            break
    if languages:
        names = listed([language.title() for language in sorted(languages)], 6)
        text = f"Tone, guesses and mentions were not measured in {names}: the word lists do not cover those replies."
        yield Finding(kind="untested", text=text, by="language")


def unmeasured_findings(scores: RunSummary, tasks: Sequence[TaskResults]) -> Iterator[Finding]:
    yield from _absent(scores, tasks)
    judged = any(column.judged for task in tasks for column in task.with_role("correctness"))
    if not judged and (worded := [t.title for t in tasks if any(c.metric.approximate for c in t.primary_metrics)]):
        text = f"In {listed(worded, len(worded))}, only wording was checked, so some right answers count as wrong."
        yield Finding(kind="untested", text=text, command=_JUDGE)
    needed = {
        name: images_needed(principle.n_images or 1, reach, _SETTLED)
        for name, principle in scores.principles.items()
        if principle.ci and (reach := (principle.ci[1] - principle.ci[0]) / 2) > _SETTLED
    }
    if needed:
        enough = plural(max(needed.values()), "image")
        text = f"Too little data for {_named(list(needed))}: about {enough} would settle each to ±10 points."
        yield Finding(kind="untested", text=text)
    if distrusted := [name for name, p in scores.principles.items() if p.judged and p.judged.failed_probes]:
        yield Finding(
            kind="untested", text=f"Do not quote {_named(distrusted)}: a judge failed the probes.", command=_JUDGE
        )
    rates = ((task, scores.find(task.task, TRUNCATED.name)) for task in tasks)
    if cut := [task.title for task, rate in rates if rate and rate.ci and rate.ci[0] > _OFTEN_CUT]:
        yield Finding(
            kind="untested",
            text=f"The token limit cut off many replies in {listed(cut, len(cut))}, which may change their scores.",
            metric=TRUNCATED.name,
            command="humanscope run --model MODEL --dataset CORPUS --max-new-tokens MORE --out NEW_RUN",
        )


def _absent(scores: RunSummary, tasks: Sequence[TaskResults]) -> Iterator[Finding]:
    """Principles that have one cure, or one cause, share a finding."""
    together: defaultdict[str, list[str]] = defaultdict(list)
    for name, principle in scores.principles.items():
        if principle.value is None:
            reason = principle.reason or ""
            together[_cure(name, tasks) if reason.startswith((NEEDS, NOT_ASKED)) else reason].append(name)
    for cure, names in together.items():
        # Fairness is also told by gaps, which need no accuracy.
        named = _named(["mean accuracy" if name == "fairness" else name for name in names])
        advice, command = _CURES.get(cure, (f"{cure[:1].upper()}{cure[1:]}.", None))
        yield Finding(kind="untested", text=f"Not measured: {named}. {advice}", command=command)


def _cure(principle: str, tasks: Sequence[TaskResults]) -> str:
    if principle == "robustness":
        return "perturb" if any(task.with_role("correctness") for task in tasks) else "corpus"
    return "judge" if any(_can_be_judged(principle, task) for task in tasks) else "corpus"


def _can_be_judged(principle: str, task: TaskResults) -> bool:
    """Only built-in declarations count, since findings may not depend on the plug-ins that are loaded."""
    if principle not in task.principles or not (declared := TASKS.built_in().get(task.task)):
        return False
    has_references = any(item.answers or item.options for item in task.items)
    return any(metric.principle == principle and metric.mean_of for metric in declared.metrics) or any(
        rubric.principle == principle
        and (task.task in rubric.tasks or name in declared.rubrics)
        and (has_references or not rubric.reference)
        for name, rubric in RUBRICS.built_in().items()
    )


def _named(principles: Sequence[str]) -> str:
    return listed([name.replace("_", " ") for name in principles], len(principles))
