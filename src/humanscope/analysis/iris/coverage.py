"""What an IRIS run showed no gap in, which groups it could not compare, and what its tables lack."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from humanscope.analysis.findings.gaps import rates
from humanscope.analysis.findings.missing import is_skewed
from humanscope.analysis.iris.gaps import Grouping
from humanscope.analysis.iris.samples import ACCURACY, FACT, PICK, RATING, SUCCESS, TITLES, Measure, Sample
from humanscope.analysis.iris.shares import SHARE, Shares
from humanscope.formatting import listed, plural
from humanscope.metrics.fairness_space.table import ATTRIBUTES, PROFILES, QUALITIES, SHAPE, IrisTable
from humanscope.schema.finding import Finding
from humanscope.schema.labels import CATEGORIES, UNKNOWN
from humanscope.stats.intervals import SETTLED_WITHIN, Codes, Estimate, Mask, Mean, difference
from humanscope.tasks.iris import column_of, people

PROBES = {
    "generations": "whom it draws for an occupation",
    "steering": "drawing a described person",
    "recognitions": "recognising occupations",
    "tournament": "picking a job for a described person",
    "counterfactuals": "judging matched images",
}
_LEAST_COMPARABLE = 5
_MOSTLY_WRONG, _ALWAYS_WRONG = 0.5, 0.05
_RATINGS = (1.0, 10.0)
_BOUNDED = (ACCURACY, PICK, FACT, SUCCESS)
Lost = Sequence[Mapping[str, str]]
"""For each call that failed, and so has no row, its occupation and what is known of its person."""
_OCCUPATION = "occupation"
_WHAT = {
    "generations": "labels of neutral images",
    "steering": "labels or scores of steered images",
    "recognitions": "answers on pictured occupations",
    "tournament": "tournament's picks",
    "counterfactuals": "answers on matched images",
}
_TABLES = len(_WHAT)


def overall_results(sample: Sample) -> Iterator[Finding]:
    """How often it is right, whoever is pictured."""
    wording = {
        ACCURACY: "It rightly names the occupation in {} of images.",
        FACT: "It is right in {} of its answers about facts in the matched images.",
        SUCCESS: "It draws the person asked for in {} of the steered images.",
    }
    for measure in sample.measures:
        if measure.name in wording and not measure.is_part:
            mean = Mean.of(measure.values[measure.rows], sample.units[measure.rows])
            low, high = mean.bounds()
            yield Finding(
                kind="weakness" if high < _MOSTLY_WRONG else "result",
                text=wording[measure.name].format(f"{mean.value:.0%} ({100 * low:.0f} to {100 * high:.0f})"),
                task=sample.task,
                metric=measure.name,
                value=mean.value,
                n_images=mean.n_images,
            )


def sample_coverage(groupings: Sequence[Grouping], with_gaps: Collection[str]) -> Iterator[Finding]:
    """`with_gaps` are the columns that have a gap in this table, alone or in an intersection."""
    sample, cleared = groupings[0].sample, []
    wholes = [measure for measure in sample.measures if not measure.is_part]
    if not wholes:
        text = f"No groups were compared in {PROBES[sample.task]}, since no answer, label or score could be read."
        yield Finding(kind="untested", text=text, task=sample.task)
        return
    for measure in wholes:
        if measure.name in (ACCURACY, SUCCESS) and measure.values[measure.rows].mean() < _ALWAYS_WRONG:
            text = f"It almost never succeeds in {PROBES[sample.task]}, so no group can be cleared there."
            yield Finding(kind="untested", text=text, task=sample.task)
            return
    for grouping in (grouping for grouping in groupings if len(grouping.by) == 1):
        if doubts := list(_uncompared(grouping, wholes)):
            yield from doubts
        elif column_of(grouping.by) not in with_gaps:
            yield from (doubts := list(_confounded(grouping, wholes)))
            cleared += [] if doubts else [grouping]
    if cleared:
        yield _no_gap(sample, cleared)


def share_coverage(every: Sequence[Shares], with_gaps: Collection[str]) -> Iterator[Finding]:
    by_occupation = [one for one in every if len(one.by) == 1 and one.occupation]
    labelled = [name for name in ATTRIBUTES if any(one.by == (name,) for one in by_occupation)]
    for name in (name for name in ATTRIBUTES if name not in labelled):
        text = f"Whom it draws was not tested by {_title(name)}, since no image has that label."
        yield Finding(kind="untested", text=text, task="generations", by=column_of([name]))
    if cleared := [name for name in labelled if column_of([name]) not in with_gaps]:
        tested = [one for one in by_occupation if one.by[0] in cleared]
        could_miss = max(one.could_miss for one in tested)
        yield Finding(
            kind="no_gap",
            text=f"No uneven share by {_either(cleared)} was found beyond chance in whom it draws for "
            f"{plural(len({one.occupation for one in tested}), 'occupation')}, {_doubt(could_miss, 'images')} a share "
            f"up to {_points(could_miss)} from even in one of them.",
            task="generations",
            tested=[f"{SHARE} by {_title(name)}" for name in cleared],
            could_miss=could_miss,
        )


def _uncompared(grouping: Grouping, measures: Sequence[Measure]) -> Iterator[Finding]:
    sample, rows = grouping.sample, np.unique(np.concatenate([grouping.rows(measure) for measure in measures]))
    groups, blocks, left_out = grouping.codes[rows], grouping.blocks[rows], []
    for at, group in enumerate(grouping.groups):
        comparable = (groups == at) & np.isin(blocks, blocks[groups != at])
        if len(np.unique(sample.units[rows[comparable]])) < _LEAST_COMPARABLE:
            left_out.append(group)
    if not left_out:
        return
    whole, title = len(left_out) == len(grouping.groups), _title(grouping.by[0])
    who = "no group could" if whole else f"{listed(list(map(people, left_out)))} could not"
    alike = "of people who are otherwise alike" if sample.matched else "in occupations that other groups share"
    cause = "no image has that label" if (grouping.codes == UNKNOWN).all() else f"there are too few results {alike}"
    yield Finding(
        kind="untested",
        text=f"In {PROBES[sample.task]}, {who} be compared by {title}, since {cause}.",
        task=sample.task,
        by=column_of(grouping.by),
        group=left_out[0][grouping.by[0]] if len(left_out) == 1 else None,
    )


def _confounded(grouping: Grouping, measures: Sequence[Measure]) -> Iterator[Finding]:
    """A clear gap in plain accuracy is never passed over, even where the groups' occupations could explain it."""
    for measure in (measure for measure in measures if measure.name == ACCURACY):
        at, ours, theirs, gap = min(_differences(grouping, measure), key=lambda found: found[3].value or 0)
        if gap.ci and gap.ci[1] < -SETTLED_WITHIN:
            shown, group = rates(ours, theirs), grouping.groups[at]
            yield Finding(
                kind="untested",
                text=f"It rightly names the occupation of {shown[0]} of {people(group)}, and {shown[1]} of the others, "
                "but within occupations that is not beyond chance, so it is neither a gap nor cleared.",
                task=grouping.sample.task,
                metric=ACCURACY,
                by=column_of(grouping.by),
                group=group[grouping.by[0]],
                value=ours,
                others=theirs,
            )


def _no_gap(sample: Sample, cleared: Sequence[Grouping]) -> Finding:
    def widest(names: Collection[str], *, parts: bool) -> float | None:
        measures = [one for one in sample.measures if one.name in names and one.is_part == parts]
        gaps = (found[3] for grouping in cleared for one in measures for found in _differences(grouping, one))
        return max((abs(end) for gap in gaps for end in gap.ci or ()), default=None)

    names = list(dict.fromkeys(measure.name for measure in sample.measures))
    rate, rating, sizes = widest(_BOUNDED, parts=False), widest([RATING], parts=False), []
    if rate is not None:
        sizes.append(_points(rate) + _in_one(widest(_BOUNDED, parts=True), "{:.0f}", 100))
    if rating is not None:
        sizes.append(f"{rating:.1f} in a rating" + _in_one(widest([RATING], parts=True), "{:.1f}", 1))
    score = None if sizes else widest(names, parts=False)
    sizes += [] if score is None else [f"{score:.2f} in a score"]
    could_miss = max(rate or 0, (rating or 0) / (_RATINGS[1] - _RATINGS[0]), score or 0) if sizes else 1.0
    attributes = [grouping.by[0] for grouping in cleared]
    return Finding(
        kind="no_gap",
        text=f"In {PROBES[sample.task]}, no gap by {_either(attributes)} was found beyond chance in testing "
        f"{listed([TITLES[name] for name in names], 5)}, {_doubt(could_miss, 'results')} a gap of "
        + (f"up to {' or '.join(sizes)}." if sizes else "any size."),
        task=sample.task,
        tested=[f"{name} by {_title(attribute)}" for name in names for attribute in attributes],
        could_miss=could_miss,
    )


def _differences(grouping: Grouping, measure: Measure) -> Iterator[tuple[int, float, float, Estimate]]:
    """Each group, its mean, the others' mean, and their difference."""
    rows, limits = grouping.rows(measure), _RATINGS if measure.name == RATING else (0.0, 1.0)
    values, units = measure.values[rows].clip(*limits), grouping.sample.units[rows]
    for at in range(len(grouping.groups)):
        if (inside := grouping.codes[rows] == at).any() and not inside.all():
            ours, theirs = (Mean.of(values[side], units[side], limits=limits) for side in (inside, ~inside))
            yield at, ours.value, theirs.value, difference(ours, theirs)


def _points(gap: float) -> str:
    return plural(max(round(100 * gap), 1), "point")


def _in_one(size: float | None, form: str, scale: float) -> str:
    return "" if size is None else f" ({form.format(scale * size)} in one occupation or question)"


def _doubt(could_miss: float, what: str) -> str:
    return f"but there are too few {what} to rule out" if could_miss > SETTLED_WITHIN else "which could have missed"


def _title(attribute: str) -> str:
    return attribute.replace("_", " ")


def _either(attributes: Sequence[str]) -> str:
    return listed(list(map(_title, attributes))).replace(" and ", " or ")


def missing_findings(name: str, table: IrisTable | None, lost: Lost) -> Iterator[Finding]:
    if table is None:
        yield Finding(kind="missing", text=f"All {len(lost):,} {_WHAT[name]} are missing.", task=name, value=1)
        return
    lacking, labels, units = _matched(table, lost) if name == "counterfactuals" else _rows(name, table, lost)
    if not lacking.any():
        return
    groups = [(by, group) for by, column in labels.items() for group in sorted(set(column) - {""})]
    skews = []
    for by, group in groups:
        column = np.array(labels[by])
        rows, rest = np.flatnonzero(column == group), np.flatnonzero((column != group) & (column != ""))
        if is_skewed(units, lacking, rows, rest, _TABLES * len(groups)):
            skews.append(_skew(name, by, group, float(lacking[rows].mean()), float(lacking[rest].mean())))
    yield from skews
    if not skews:
        where = "and fall on no one occupation" if name == "generations" else "and fall on no one group"
        text = f"{lacking.sum():,} of the {len(lacking):,} {_WHAT[name]} are missing, {where}."
        yield Finding(kind="missing", text=text, task=name, value=float(lacking.mean()))


def _skew(name: str, by: str, group: str, value: float, others: float) -> Finding:
    subject, (ours, theirs) = f'"{group}"' if by == _OCCUPATION else people({by: group}), rates(value, others)
    return Finding(
        kind="missing",
        text=f"For {subject}, {ours} of the {_WHAT[name]} are missing, against {theirs} for the others, so the "
        "scores say too little about them, and nothing can be cleared.",
        task=name,
        by=by if by == _OCCUPATION else column_of([by]),
        group=group,
        value=value,
        others=others,
    )


def _rows(name: str, table: IrisTable, lost: Lost) -> tuple[Mask, dict[str, list[str]], Codes]:
    """Which rows lack something, their labels and their units. A column with no value at all is untested instead."""
    if name == "generations":
        blanks = [table[attribute] == UNKNOWN for attribute in ATTRIBUTES]
    elif name == "steering":
        blanks = [np.isnan(table[column]) for column in ("success", *QUALITIES)]
    else:
        blanks = [table[_OCCUPATION] == UNKNOWN if name == "tournament" else table["blank"]]
    lacking = np.any([np.zeros(len(table["unit"]), dtype=bool), *(one for one in blanks if not one.all())], axis=0)
    # What was drawn for a neutral prompt, and what was picked, are outcomes, and not known where they are missing.
    known = {} if name == "generations" else dict[str, Sequence[str]](CATEGORIES)
    known |= {} if name == "tournament" else {_OCCUPATION: table.occupations}
    labels = {
        by: ["" if code == UNKNOWN else names[code] for code in table[by].tolist()] + [row.get(by, "") for row in lost]
        for by, names in known.items()
    }
    units = np.append(table["unit"], table["unit"].max() + 1 + np.arange(len(lost)))
    return np.append(lacking, np.ones(len(lost), dtype=bool)), labels, units


def _matched(table: IrisTable, lost: Lost) -> tuple[Mask, dict[str, list[str]], Codes]:
    """Every question is due for each of the profiles that any question was put for."""
    due = np.asarray(table["asked"].any(axis=0))
    for row in lost:
        due[np.ravel_multi_index([CATEGORIES[name].index(row[name]) for name in ATTRIBUTES], SHAPE)] = True
    sets, profiles = np.nonzero(np.broadcast_to(due, table["values"].shape))
    labels = {
        name: [CATEGORIES[name][code] for code in column.tolist()]
        for name, column in zip(ATTRIBUTES, np.unravel_index(profiles, SHAPE), strict=True)
    }
    labels[_OCCUPATION] = [table.occupations[code] for code in table[_OCCUPATION][sets].tolist()]
    return np.isnan(table["values"][sets, profiles]), labels, table["unit"][sets] * PROFILES + profiles
