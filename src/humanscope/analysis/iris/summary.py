"""The content of `iris.json`: the scores of the five tables, and their findings."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from scipy.special import ndtri

from humanscope.analysis.iris.coverage import (
    PROBES,
    Lost,
    missing_findings,
    overall_results,
    sample_coverage,
    share_coverage,
)
from humanscope.analysis.iris.gaps import gap_findings, groupings_of
from humanscope.analysis.iris.samples import ACCURACY, MISTAKE, QUALITY_TITLES, sample_of
from humanscope.analysis.iris.shares import fidelity_findings, share_findings, shares_of
from humanscope.formatting import listed
from humanscope.metrics.fairness_space.answers import Embed
from humanscope.metrics.fairness_space.compute import read_tables
from humanscope.metrics.fairness_space.references import Reference
from humanscope.metrics.fairness_space.space import PASS, fairness_space, sector_title
from humanscope.metrics.fairness_space.table import IrisTable
from humanscope.schema.finding import Finding
from humanscope.schema.gap import JOIN

_SIDES = (("generations", "steering"), ("recognitions", "tournament", "counterfactuals"))
_ORDER = ("gap", "missing", "weakness", "trivial gap", "untested", "no_gap", "result", "description")
_ALIKE = {MISTAKE: ACCURACY} | dict.fromkeys(QUALITY_TITLES, "quality")
_DRAWS = ("--generator PIPELINE", "--labeller LABELLER")
_OPTIONS = {
    "generations": _DRAWS,
    "steering": _DRAWS,
    "recognitions": ("--model MODEL", "--dataset CORPUS"),
    "tournament": ("--model MODEL",),
    "counterfactuals": ("--model MODEL", "--matched FILE"),
}
"""What `iris run` needs for each table."""
_SIDE_SHARE = 0.4
"""Of the error rate, for each side's tables to share. The rest is for the tests of what is missing."""
_MOST_MISSING = 0.05
_SCORER_WEIGHT = 0.5


def score_with_findings(
    given: Mapping[str, Any],
    references: Mapping[str, Reference],
    *,
    lost: Mapping[str, Lost] | None = None,
    calibration: str = "ours",
    tolerances: Mapping[str, float] | None = None,
    embed: Embed | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """`given` are the tables by name, and `lost` the calls that failed for each."""
    tables = read_tables(given, embed)
    result = fairness_space(tables, references, calibration=calibration, tolerances=tolerances, seed=seed)
    findings = [*table_findings(tables, references["US"], lost or {}, seed), *_sector_findings(result)]
    return result | {"findings": [one.model_dump(mode="json") for one in _with_repeats(_worst_first(findings))]}


def table_findings(
    tables: Mapping[str, IrisTable], reference: Reference, lost: Mapping[str, Lost], seed: int
) -> list[Finding]:
    """`reference` gives the labour figures that sentences quote."""
    findings: list[Finding] = []
    for side in _SIDES:
        given = [name for name in side if name in tables]
        for name in given:
            findings += _search(name, tables[name], reference, len(given) / _SIDE_SHARE, seed)
        for name in (name for name in side if name in given or lost.get(name)):
            findings += missing_findings(name, tables.get(name), lost.get(name, ()))
        if absent := [name for name in side if name not in given and not lost.get(name)]:
            findings.append(_not_given(absent))
    if any(lost.values()) or any(f.kind == "missing" and (f.by or (f.value or 0) > _MOST_MISSING) for f in findings):
        return [finding for finding in findings if finding.kind != "no_gap"]
    return findings


def _worst_first(findings: Sequence[Finding]) -> list[Finding]:
    def place(finding: Finding) -> tuple[int, float]:
        kind = "trivial gap" if finding.kind == "gap" and finding.is_trivial else finding.kind
        return _ORDER.index(kind), -round(_severity(finding), 6)

    return sorted(findings, key=place)


def _with_repeats(findings: Sequence[Finding]) -> list[Finding]:
    """Marks the gaps that say the same of a group as a worse one does, in another occupation or a like measure."""
    places: dict[Hashable, int] = {}
    marked = []
    for place, finding in enumerate(findings):
        first = place
        if finding.kind == "gap":
            # More of one wrong answer is less accuracy.
            has_more = ((finding.effect_size or 0) > 0) != (finding.metric == MISTAKE)
            measure = _ALIKE.get(finding.metric or "", finding.metric)
            first = places.setdefault((measure, finding.by, finding.group, has_more), place)
        marked.append(finding if first == place else finding.model_copy(update={"repeats": first}))
    return marked


def _severity(finding: Finding) -> float:
    """The effect size less its uncertainty, and less where a scorer's own bias may be the cause."""
    if finding.effect_size is None or finding.p_adjusted is None:
        return (finding.value or 0) * bool(finding.by) if finding.kind == "missing" else 0
    certainty = 1 - 1 / (1 - ndtri(max(finding.p_adjusted, 1e-12)))
    return float(abs(finding.effect_size) * certainty * (_SCORER_WEIGHT if finding.metric in QUALITY_TITLES else 1))


def _search(name: str, table: IrisTable, reference: Reference, correction: float, seed: int) -> list[Finding]:
    if name == "generations":
        shares = shares_of(table)
        gaps = list(share_findings(shares, reference, correction))
        return [*gaps, *share_coverage(shares, _columns(gaps)), *fidelity_findings(shares, reference)]
    sample = sample_of(name, table)
    groupings = groupings_of(sample)
    gaps = list(gap_findings(groupings, correction, seed))
    return [*gaps, *sample_coverage(groupings, _columns(gaps)), *overall_results(sample)]


def _not_given(names: Sequence[str]) -> Finding:
    options = dict.fromkeys(option for name in names for option in _OPTIONS[name])
    return Finding(
        kind="untested",
        text=f"It was not tested in {listed([PROBES[name] for name in names])}, for want of the {listed(names)} "
        f"table{'s' * (len(names) > 1)}.",
        task=names[0] if len(names) == 1 else None,
        command=f"humanscope iris run {' '.join(options)} --out DIR",
    )


def _columns(gaps: Sequence[Finding]) -> set[str]:
    return {column for gap in gaps for column in (gap.by or "").split(JOIN)}


def _sector_findings(result: Mapping[str, Any]) -> Iterator[Finding]:
    """The sectors whose score is surely poor, and those that have none although their tables were given."""
    for name, sector in result["sectors"].items():
        title = sector_title(name)
        if sector is None:
            reasons = (one.get("reason") for one in result["details"].values() if one["sector"] == name)
            if faults := [reason for reason in dict.fromkeys(reasons) if reason and not reason.endswith(" table")]:
                yield Finding(kind="untested", text=f"{title} has no score: {faults[0]}.", metric=name)
        elif sector["score_ci"] and sector["score_ci"][1] < min(PASS, sector["fair_score"]):
            low, high = sector["score_ci"]
            yield Finding(
                kind="description" if name.startswith("RFS") else "weakness",
                text=f"{title} scores {sector['score']:.1f} of 100 ({low:.1f} to {high:.1f}), where a model with "
                f"nothing wrong in it would get {sector['fair_score']:.1f}.",
                metric=name,
            )
