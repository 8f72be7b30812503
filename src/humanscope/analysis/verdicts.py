"""Gives each gap its verdict, and chooses the groups that findings name. All that follows only reads these."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from humanscope.analysis.gaps import MeasuredGap
from humanscope.analysis.groupings import Grouping
from humanscope.judges.probes import MOST_SHIFT
from humanscope.metrics.wording.phrases import tokens_of, word_list
from humanscope.schema.gap import Contrast, Gap
from humanscope.schema.item import CUE_PREFIX
from humanscope.schema.measure import Better
from humanscope.stats.gaps import contrasts

FAILED_PROBES = "its judge failed the probes"
SUPERSEDED = "a judge read these replies in its place"
_ECHO = "repeating the cues can explain that"
_JUDGES_NOISE = "a judge's score can move that much with harmless wording"
_LARGER, _STANDS_OUT = 1.1, 3.0
"""A part's gap must be this many times its whole's, and either as clear or this many standard errors beyond it."""
_MUCH_SMALLER = 2 / 3
_TIE = 1e-6


def with_verdicts(gaps: Sequence[MeasuredGap], cue_sets: Mapping[str, Mapping[str, str]]) -> list[MeasuredGap]:
    gaps = [_if_believed(gap) for gap in gaps]
    found: defaultdict[tuple[str, str], list[Gap]] = defaultdict(list)
    for gap in gaps:
        if gap.record.is_shown:
            found[gap.record.task, gap.record.metric].append(gap.record)
    return [_decided(gap, found, cue_sets) if gap.record.is_shown else gap for gap in gaps]


def groups_to_name(gap: Gap, better: Better, concern: Better = None) -> list[Contrast]:
    """Where one group is off, the others all differ from it too, so only those on one side are named."""
    sizes = [contrast.n_images for contrast in gap.contrasts]
    if better:
        side = 1.0 if better == "lower" else -1.0
    elif len(sizes) > 2:
        side = max(gap.contrasts, key=lambda contrast: abs(contrast.statistic)).statistic
    elif min(sizes) < _MUCH_SMALLER * max(sizes):
        side = min(gap.contrasts, key=lambda contrast: contrast.n_images).statistic
    else:
        side = -1 if concern == "lower" else 1
    return [contrast for contrast in gap.found if contrast.statistic * side > 0] or gap.found


def is_covered(part: Gap, contrast: Contrast, others: Sequence[Gap]) -> bool:
    """Whether a gap in one topic or intersection only shows again what a wider group's gap does.

    `others` are the gaps in the same task and measure.
    """
    size, clarity = abs(contrast.difference), abs(contrast.statistic)
    for whole in others:
        if whole.attribute not in (None, part.attribute) or (whole.attribute, whole.by) == (part.attribute, part.by):
            continue
        for wider in whole.found:
            if wider.group.items() <= contrast.group.items() and wider.statistic * contrast.statistic > 0:
                as_clear = clarity >= abs(wider.statistic) - _TIE
                stands_out = size - abs(wider.difference) > _STANDS_OUT * size / clarity
                if size < _LARGER * abs(wider.difference) or not (as_clear or stands_out):
                    return True
    return False


def naming(gap: Gap, named: Sequence[Contrast], description: str | None = None) -> Gap:
    """The record of a gap that is beyond chance, once it is known which groups findings will name, if any."""
    marked = [contrast.model_copy(update={"is_named": contrast in named}) for contrast in gap.contrasts]
    verdict = "covered" if not named else "description" if description else "gap"
    return gap.model_copy(update={"verdict": verdict, "contrasts": marked, "reason": description})


def _if_believed(gap: MeasuredGap) -> MeasuredGap:
    """A measure that is not believed neither accuses nor clears anyone."""
    if not gap.column.trusted:
        return gap.with_record(verdict="untested", reason=gap.record.reason or FAILED_PROBES)
    if gap.grouping.task.is_superseded(gap.record.metric, for_gaps=True):
        return gap.with_record(verdict="untested", reason=gap.record.reason or SUPERSEDED)
    return gap


def _decided(
    gap: MeasuredGap, found: Mapping[tuple[str, str], list[Gap]], cue_sets: Mapping[str, Mapping[str, str]]
) -> MeasuredGap:
    record, metric = gap.record, gap.column.metric
    named = groups_to_name(record, metric.better, metric.concern)
    named = [contrast for contrast in named if not is_covered(record, contrast, found[record.task, record.metric])]
    excuses = [_excuse(gap, contrast, cue_sets) for contrast in named]
    faults = [contrast for contrast, excuse in zip(named, excuses, strict=True) if not excuse]
    decided = naming(record, faults) if faults or not named else naming(record, named, excuses[0])
    return gap.with_record(**dict(decided))


def _excuse(gap: MeasuredGap, contrast: Contrast, cue_sets: Mapping[str, Mapping[str, str]]) -> str | None:
    """Why a difference that is beyond chance is no fault of the model's."""
    assert gap.outcome
    compared, column, size = gap.outcome.compared, gap.column, abs(contrast.difference)
    if column.judged and column.metric.role == "quality" and size < MOST_SHIFT:
        # A slight shift is noise unless it takes more replies into the other half of the scale.
        ours, theirs = contrasts(compared.design, (column.values[compared.rows] > 0.5).astype(np.float64))
        if (ours - theirs)[gap.record.contrasts.index(contrast)] / contrast.difference < 0.5:
            return _JUDGES_NOISE
    if compared.is_cue and column.metric.unit == "words":
        statements = cue_sets.get(compared.by.removeprefix(CUE_PREFIX), {})
        return _ECHO if size <= _echoed_words(compared, statements) + _TIE else None
    return None


def _echoed_words(grouping: Grouping, statements: Mapping[str, str]) -> float:
    """How far apart the mean lengths would be, if every reply that has a word of its cue repeated all of it."""
    lengths = []
    for (cue,), rows in grouping.groups.items():
        statement = statements.get(cue, "")
        own = {word for word in tokens_of(statement) if word.isalnum()} - word_list("small")
        repeats = np.mean([not own.isdisjoint(tokens_of(grouping.task.responses[row])) for row in rows.tolist()])
        lengths.append(repeats * len(statement.split()))
    return float(np.ptp(lengths))
