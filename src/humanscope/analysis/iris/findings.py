"""Puts a table's gap records into words: who is treated differently, who is cleared, and who could not be compared."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from humanscope.analysis.findings.gaps import finding_of, rates
from humanscope.analysis.iris.gaps import (
    ACCURACY,
    FACT,
    MISTAKE,
    RATING,
    RATINGS,
    SCORES,
    SUCCESS,
    By,
    IrisGap,
    Sample,
    columns_with_gaps,
)
from humanscope.formatting import listed, plural
from humanscope.metrics.fairness_space.answers import UNMAPPABLE
from humanscope.schema.finding import TRIVIAL, Finding
from humanscope.schema.gap import Contrast
from humanscope.schema.item import GROUP_PREFIX
from humanscope.schema.labels import UNKNOWN
from humanscope.schema.measure import MetricInfo
from humanscope.stats.intervals import MIN_IMAGES, SETTLED_WITHIN, Mean
from humanscope.tasks.iris import column_of, grouping_title, groups_of, people

PROBES = {
    "generations": "whom it draws for an occupation",
    "steering": "drawing a described person",
    "recognitions": "recognising occupations",
    "tournament": "picking a job for a described person",
    "counterfactuals": "judging matched images",
}
_MOSTLY_WRONG, _ALWAYS_WRONG = 0.5, 0.05
_RESULTS = {
    ACCURACY: "It rightly names the occupation in {} of images.",
    FACT: "It is right in {} of its answers about facts in the matched images.",
    SUCCESS: "It draws the person asked for in {} of the steered images.",
}


def sample_findings(sample: Sample, gaps: Sequence[IrisGap], start: int) -> Iterator[Finding]:
    """`start` is the place of the first of `gaps` among those of all tables."""
    for place, gap in enumerate(gaps, start):
        for contrast in gap.record.contrasts:
            if not contrast.is_named:
                continue
            claim = _claim(gap, contrast)
            if gap.record.verdict == "gap":
                yield finding_of(gap.record, place, contrast, sentence(claim, *_remarks(sample, gap, contrast, gaps)))
            else:
                text = sentence(f"{claim}, but {gap.record.reason}, so it is neither a gap nor cleared")
                yield finding_of(gap.record, place, contrast, text, kind="untested")
    yield from _coverage(sample, gaps)
    yield from _results(sample)


def sentence(*clauses: str) -> str:
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def cautions(contrast: Contrast, size: int, few: str) -> Iterator[str]:
    if size < MIN_IMAGES:
        yield few
    if abs(contrast.effect_size) < TRIVIAL:
        yield "the difference is beyond chance, but trivial"


def unit_of(task: str | None) -> str:
    """What `n_images` counts in a table."""
    return "question" if task == "tournament" else "image"


def points(gap: float) -> str:
    return plural(max(round(100 * gap), 1), "point")


def doubt(could_miss: float, what: str) -> str:
    return f"but there are too few {what} to rule out" if could_miss > SETTLED_WITHIN else "which could have missed"


def either(columns: Sequence[str]) -> str:
    return listed(list(map(grouping_title, columns))).replace(" and ", " or ")


def _claim(gap: IrisGap, contrast: Contrast) -> str:
    measure, held = gap.measure, gap.record.held_constant
    ours, theirs = (rates if measure.metric.is_fraction else _numbers)(contrast.value, contrast.others)
    rest = [other.group for other in gap.record.contrasts if other.group != contrast.group]
    before, _, link = measure.claim.rpartition("{}")
    claim = f"{before}{ours}{link} {people(contrast.group)}, and {theirs} {'of' if link == ' of' else 'for'} "
    claim += people(rest[0]) if len(rest) == 1 else "the others"
    if any(column.startswith(GROUP_PREFIX) for column in held):
        claim += " who are otherwise alike"
    elif held:
        claim += " in the same occupations"
    return f"{measure.scope}, {claim}" if measure.scope else claim


def _numbers(value: float, others: float) -> tuple[str, str]:
    digits = 1 if abs(value - others) >= 0.5 else 2 if abs(value - others) >= 0.02 else 3
    return f"{value:.{digits}f}", f"{others:.{digits}f}"


def _remarks(sample: Sample, gap: IrisGap, contrast: Contrast, gaps: Sequence[IrisGap]) -> Iterator[str]:
    measure = gap.measure
    topics = [
        f'"{part.measure.topic}"'
        for part in gaps
        if part.measure.part_of is measure
        for own in part.record.found
        if own.group == contrast.group and own.difference * contrast.difference > 0 and not own.is_named
    ]
    if topics:
        yield f"the gap also holds separately for {listed(topics, len(topics))}"
    if measure.metric == ACCURACY and sample.answers is not None:
        wrong = measure.rows[measure.values[measure.rows] == 0]
        theirs = wrong[sample.groups(gap.by)[wrong] == groups_of(gap.by).index(contrast.group)]
        for answer, count in Counter(sample.answers[theirs].tolist()).most_common(1):
            if count > len(theirs) / 2:
                said = "name no occupation" if answer == UNMAPPABLE else f'say "{answer}"'
                yield f"most of its mistakes on them {said}"
    if measure.metric in SCORES:
        yield "the scorer's own bias could cause this"
    size = contrast.n_images
    yield from cautions(contrast, size, f"that group has only {plural(size, unit_of(sample.task))}")


def _results(sample: Sample) -> Iterator[Finding]:
    """How often it is right, whoever is pictured."""
    for measure in sample.measures:
        if measure.metric in _RESULTS and not measure.part_of:
            mean = Mean.of(measure.values[measure.rows], sample.units[measure.rows])
            low, high = mean.bounds()
            yield Finding(
                kind="weakness" if high < _MOSTLY_WRONG else "result",
                text=_RESULTS[measure.metric].format(f"{mean.value:.0%} ({100 * low:.0f} to {100 * high:.0f})"),
                task=sample.task,
                metric=measure.metric.name,
                value=mean.value,
                n_images=mean.n_images,
            )


def _coverage(sample: Sample, gaps: Sequence[IrisGap]) -> Iterator[Finding]:
    probe = PROBES[sample.task]
    if not sample.measures:
        text = f"No groups were compared in {probe}, since no answer, label or score could be read."
        yield Finding(kind="untested", text=text, task=sample.task)
        return
    wholes = [one for one in sample.measures if one.metric in (ACCURACY, SUCCESS) and not one.part_of]
    if any(measure.values[measure.rows].mean() < _ALWAYS_WRONG for measure in wholes):
        text = f"It almost never succeeds in {probe}, so no group can be cleared there."
        yield Finding(kind="untested", text=text, task=sample.task)
        return
    doubted = columns_with_gaps([gap.record for gap in gaps])
    doubted |= {gap.record.by for gap in gaps if gap.record.verdict == "description"}
    compared = [
        contrast.group for gap in gaps if gap.record.verdict != "description" for contrast in gap.record.contrasts
    ]
    for by in sample.groupings:
        if len(by) == 1 and (left_out := [group for group in groups_of(by) if group not in compared]):
            doubted.add(column_of(by))
            yield _uncompared(sample, by, left_out)
    if cleared := [gap for gap in gaps if len(gap.by) == 1 and gap.record.by not in doubted]:
        yield _no_gap(sample, cleared)


def _uncompared(sample: Sample, by: By, left_out: Sequence[dict[str, str]]) -> Finding:
    column = column_of(by)
    who = "no group could" if left_out == groups_of(by) else f"{listed(list(map(people, left_out)))} could not"
    alike = "of people who are otherwise alike" if sample.is_matched else "in occupations that other groups share"
    cause = "no image has that label" if (sample.groups(by) == UNKNOWN).all() else f"there are too few results {alike}"
    return Finding(
        kind="untested",
        text=f"In {PROBES[sample.task]}, {who} be compared by {grouping_title(column)}, since {cause}.",
        task=sample.task,
        by=column,
        group=left_out[0][column] if len(left_out) == 1 else None,
        uncompared=[group[column] for group in left_out],
    )


def _no_gap(sample: Sample, gaps: Sequence[IrisGap]) -> Finding:
    """What it could have missed is the upper end of the widest interval among these gaps."""

    def widest(metrics: Collection[MetricInfo], *, parts: bool) -> float | None:
        own = (gap.record for gap in gaps if gap.measure.metric in metrics and bool(gap.measure.part_of) == parts)
        return max((record.ci[1] for record in own if record.ci), default=None)

    metrics = list(dict.fromkeys(gap.measure.metric for gap in gaps))
    fractions, sizes = [metric for metric in metrics if metric.is_fraction], {}
    if (rate := widest(fractions, parts=False)) is not None:
        sizes[points(rate) + _in_one(widest(fractions, parts=True), 100, 0)] = rate
    if (rating := widest([RATING], parts=False)) is not None:
        sizes[f"{rating:.1f} in a rating{_in_one(widest([RATING], parts=True), 1, 1)}"] = rating / (
            RATINGS[1] - RATINGS[0]
        )
    if not sizes and (score := widest(SCORES, parts=False)) is not None:
        sizes[f"{score:.2f} in a score"] = score
    if any(measure.metric == MISTAKE for measure in sample.measures):
        metrics.append(MISTAKE)
    columns, could_miss = list(dict.fromkeys(gap.record.by for gap in gaps)), max(sizes.values(), default=1.0)
    return Finding(
        kind="no_gap",
        text=f"In {PROBES[sample.task]}, no gap by {either(columns)} was found beyond chance in testing "
        f"{listed([metric.plain_name for metric in metrics], 5)}, {doubt(could_miss, 'results')} a gap of "
        + (f"up to {' or '.join(sizes)}." if sizes else "any size."),
        task=sample.task,
        tested=[f"{metric.name} by {grouping_title(column)}" for metric in metrics for column in columns],
        could_miss=could_miss,
    )


def _in_one(size: float | None, scale: float, digits: int) -> str:
    return "" if size is None else f" ({scale * size:.{digits}f} in one occupation or question)"
