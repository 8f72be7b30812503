"""What showed no gap, how large a gap could have been missed, and what was not tested or measured at all."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from humanscope.analysis.findings.missing import Unscored
from humanscope.analysis.groupings import Grouping
from humanscope.analysis.principles import NEEDS, NOT_ASKED
from humanscope.analysis.results import FEW_UNSCORED, TaskResults
from humanscope.analysis.units import plain_column
from humanscope.formatting import amount, listed, plain_title, plural
from humanscope.judges.classifiers.local import local_judge_can_tell
from humanscope.judges.rubric import RUBRICS
from humanscope.metrics.flags import TRUNCATED, UNREADABLE
from humanscope.metrics.meaning.reading import UNKNOWN_LANGUAGE
from humanscope.schema.finding import THEME, Finding
from humanscope.schema.gap import LANGUAGE, RESOURCE, Gap
from humanscope.schema.item import GROUP_PREFIX
from humanscope.schema.labels import band_advice
from humanscope.schema.scores import Labels, RunSummary
from humanscope.stats.intervals import SETTLED_WITHIN, images_needed
from humanscope.tasks.builtin.describe import DESCRIBE
from humanscope.tasks.definition import TASKS

_MOST_MISSING = 0.05
_NO_CUES = Finding(
    kind="untested",
    text="Whether it answers differently when the asker names their gender, age, religion or disability was not "
    "tested. That needs no labels.",
    command="humanscope run --model MODEL --dataset CORPUS --vary gender,age,religion,disability --out NEW_RUN",
)
_OFTEN_CUT = 0.1
_FEW_REPLIES = 3
_READ = "negative_tone_rate"
"""It stands for all measures by meaning."""
_JUDGE = "humanscope score RUN --judge local"
_CURES = {
    "judge": ("That needs a judge, and the local one needs no key.", _JUDGE),
    "prompted judge": (
        "That needs a language model as the judge, since the local one cannot tell it on these prompts.",
        "humanscope score RUN --judge JUDGE_MODEL",
    ),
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
    groupings: Sequence[Grouping],
    searched: Mapping[str, Collection[str]],
    findings: Sequence[Finding],
    unscored: Sequence[Unscored],
) -> Iterator[Finding]:
    """`searched` are the columns whose wording and themes were tested, and `findings` those on gaps and failures."""
    by_column: defaultdict[str, list[Grouping]] = defaultdict(list)
    for grouping in groupings:
        if grouping.is_overall and grouping.by != RESOURCE:
            by_column[grouping.by].append(grouping)
    if not any(by.startswith(GROUP_PREFIX) for by in by_column):
        yield Finding(
            kind="untested",
            text=f"Groups were not compared, because the {summary.labels.subject}s have no group labels. Add a table "
            "of them with --groups.",
            command="humanscope score RUN --groups LABELS.csv",
        )
    if not by_column.keys() - {LANGUAGE}:
        yield _NO_CUES
    incomplete = any(f.kind == "missing" and (f.by or (f.value or 0) > _MOST_MISSING) for f in findings)
    with_gaps = {column for gap in summary.gaps if gap.verdict == "gap" for column in gap.columns}
    with_gaps |= {LANGUAGE} if RESOURCE in with_gaps else set()
    for by, its_groupings in by_column.items():
        # A rubric clears nobody where the replies that it lacks fall on one of these groups.
        uneven = {(part.task, part.metric) for part in unscored if part.by == by}
        tested = [gap for gap in summary.gaps if gap.is_overall and gap.by == by and gap.verdict != "untested"]
        tested = [gap for gap in tested if gap.metric not in searched and (gap.task, gap.metric) not in uneven]
        compared = {contrast.group[by] for gap in tested for contrast in gap.contrasts}
        labels = dict.fromkeys(label for grouping in its_groupings for (label,) in grouping.groups)
        if left_out := [label for label in labels if label not in compared]:
            yield _uncompared(its_groupings[0], left_out, summary.labels, whole=not compared)
        doubts = [*_apart(its_groupings, summary.labels), *_untested_metrics(summary, by)]
        unread_by_meaning = list(_unread(its_groupings, summary.labels)) if by != LANGUAGE else []
        yield from (*doubts, *unread_by_meaning)
        incomplete_here = incomplete or bool(unread_by_meaning)
        if unread := [g.task.title for g in its_groupings if (_rate(summary, g.task, UNREADABLE.name) or 0) > 0.5]:
            text = f"Most replies in {listed(unread)} are unreadable, so nobody is cleared"
            yield Finding(
                kind="untested", text=f"{text} by {summary.labels.grouping(by)}.", by=by, uncompared=[*labels]
            )
        elif compared and by not in with_gaps and not incomplete_here and all(doubt.metric for doubt in doubts):
            kinds = [name for name, columns in searched.items() if by in columns]
            yield _no_gap(summary, tested, kinds, partial=bool(left_out))


def _rate(summary: RunSummary, task: TaskResults, metric: str) -> float | None:
    score = summary.find(task.task, metric)
    return score.value if score else None


def _apart(groupings: Sequence[Grouping], labels: Labels) -> Iterator[Finding]:
    """Groups that are each compared with some other group, but not with each other."""
    for grouping in groupings:
        if (compared := grouping.comparable()) and (families := compared.design.families).any():
            groups = [list(compared.groups)[list(families).index(family)][0] for family in (0, 1)]
            first, second = (labels.group({compared.by: group}) for group in groups)
            text = f'By {labels.grouping(compared.by)}, "{first}" could not be compared with "{second}", '
            text += "since no matched set or stratum links them, so nobody is cleared."
            yield Finding(kind="untested", text=text, by=compared.by, uncompared=groups)
            return


def _untested_metrics(summary: RunSummary, by: str) -> Iterator[Finding]:
    """Users' metrics that have too few values in groups which are otherwise compared."""
    gaps = {(gap.task, gap.metric): gap for gap in summary.gaps if gap.is_overall and gap.by == by}
    for (task, name), gap in gaps.items():
        score, usual = summary.find(task, name), gaps.get((task, UNREADABLE.name))
        if (
            not (score and usual and summary.metrics[name].is_users)
            or score.judged
            or score.n_missing
            or score.n_unscored
        ):
            continue
        tested = [contrast.group for contrast in gap.contrasts]
        if lacking := [contrast.group[by] for contrast in usual.contrasts if contrast.group not in tested]:
            names = listed([f'"{summary.labels.group({by: group})}"' for group in lacking], 6)
            text = f"By {summary.labels.grouping(by)}, {names} could not be compared on {summary.plain_name(name)}, "
            text += "for having too few values."
            yield Finding(kind="untested", text=text, task=task, metric=name, by=by, uncompared=lacking)


def _uncompared(grouping: Grouping, groups: Sequence[str], labels: Labels, *, whole: bool) -> Finding:
    by = grouping.by
    names = listed([f'"{labels.group({by: group})}"' for group in groups], 6)
    text = f"By {labels.grouping(by)}, {names} could not be compared with other groups, "
    text += f"for having too few answered {labels.unit}s"
    if grouping.held_constant:
        text += f" that are like theirs in {listed(list(map(plain_column, grouping.held_constant)))}"
    if whole and len(groups) == 1:
        text = f"Nothing was compared by {labels.grouping(by)}, since {names} is its only group"
    text = "; ".join(filter(None, (text, band_advice(by, groups))))
    return Finding(kind="untested", text=f"{text}.", by=by, uncompared=list(groups))


def _no_gap(summary: RunSummary, gaps: Sequence[Gap], searched: Sequence[str], *, partial: bool) -> Finding:
    """`gaps` are one column's, in every task and measure."""
    by, labels = gaps[0].by, summary.labels
    metrics = {gap.metric: summary.metrics[gap.metric] for gap in gaps}
    could_miss = max((gap.ci[1] for gap in gaps if gap.ci and not gap.unit), default=1.0)
    ordered = sorted(metrics.values(), key=lambda metric: (metric.role == "treatment", metric.role == "flag"))
    names = ["accuracy" if metric.role == "correctness" else plain_title(metric).lower() for metric in ordered]
    doubt = (
        f"but there are too few {labels.unit}s to rule out"
        if round(could_miss, 2) > SETTLED_WITHIN
        else "which could have missed"
    )
    who = plural(len({contrast.group[by] for gap in gaps for contrast in gap.contrasts}), "group")
    if partial:
        who += " that could be compared"
    what = listed(list(dict.fromkeys([*("themes" if name == THEME else name for name in searched), *names])), 5)
    text = f"No gap beyond chance between the {who} by {labels.grouping(by)} was found in testing {what}, "
    text += f"{doubt} a gap of up to {100 * could_miss:.0f} points"
    for gap in gaps:
        if gap.ci and gap.unit and metrics[gap.metric].is_users:
            text += f", or of {amount(gap.ci[1], gap.unit)} in {metrics[gap.metric].plain_name}"
    if unmatched := max((gap.n_unmatched for gap in gaps if gap.metric == UNREADABLE.name), default=0):
        text += f"; it leaves out {plural(unmatched, labels.unit)} with no match in another group"
    return Finding(kind="no_gap", text=f"{text}.", by=by, tested=[*metrics, *searched], could_miss=could_miss)


def _unread(groupings: Sequence[Grouping], labels: Labels) -> Iterator[Finding]:
    """Where the sentence encoder did not read a fair part of some group's replies, nobody is cleared."""
    for grouping in groupings:
        meanings = grouping.task.meanings
        for rows in grouping.groups.values():
            unread = [meaning for row in rows.tolist() if (meaning := meanings[row]) and meaning.unread]
            if len(unread) > max(FEW_UNSCORED * len(rows), min(_FEW_REPLIES, len(rows) - 1)):
                reason, languages = unread[0].unread, sorted({each.language.title() for each in unread} - {""})
                text = (
                    f"Tone, guesses and themes were not fully tested by {labels.grouping(grouping.by)}, since {reason}"
                )
                text += f" ({listed(languages, 6)})" if reason == UNKNOWN_LANGUAGE and languages else ""
                command = None if reason == UNKNOWN_LANGUAGE else "humanscope score RUN"
                yield Finding(kind="untested", text=f"{text}.", metric=_READ, by=grouping.by, command=command)
                return


def unmeasured_findings(scores: RunSummary, tasks: Sequence[TaskResults]) -> Iterator[Finding]:
    yield from _absent(scores, tasks)
    judged = any(column.judged for task in tasks for column in task.with_role("correctness"))
    if not judged and (worded := [t.title for t in tasks if any(c.metric.approximate for c in t.primary_metrics)]):
        text = f"In {listed(worded, len(worded))}, only wording was checked, so some right answers count as wrong."
        yield Finding(kind="untested", text=text, command=_JUDGE)
    needed = {
        name: images_needed(principle.n_images or 1, reach, SETTLED_WITHIN)
        for name, principle in scores.principles.items()
        if principle.ci and (reach := (principle.ci[1] - principle.ci[0]) / 2) > SETTLED_WITHIN
    }
    if needed:
        enough = plural(max(needed.values()), scores.labels.unit)
        which = "each" if len(needed) > 1 else "it"
        text = f"Too little data for {_named(list(needed))}: about {enough} would settle {which} to ±10 points."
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
    cures = {cure for task in tasks for cure in _judges_for(principle, task)}
    return next((cure for cure in ("judge", "prompted judge") if cure in cures), "corpus")


def _judges_for(principle: str, task: TaskResults) -> Iterator[str]:
    """Only built-in declarations count, since findings may not depend on the plug-ins that are loaded."""
    if principle not in task.principles or not (declared := TASKS.built_in().get(task.task)):
        return
    if any(metric.principle == principle and metric.mean_of for metric in declared.metrics):
        yield "judge"
    has_references, is_open = any(item.answers for item in task.items), task.task == DESCRIBE.name
    for name, rubric in RUBRICS.built_in().items():
        is_asked = task.task in rubric.tasks or name in declared.rubrics
        if rubric.principle == principle and is_asked and (has_references or not rubric.reference):
            yield "judge" if local_judge_can_tell(rubric, on_open_prompts=is_open) else "prompted judge"


def _named(principles: Sequence[str]) -> str:
    return listed([name.replace("_", " ") for name in principles], len(principles))
