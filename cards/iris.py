"""`iris.json` as findings and as a page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from humanscope.cards.charts import Intervals, Point
from humanscope.cards.iris_tables import SECTOR_MEANINGS, iris_cautions, iris_tables, score_sentence, with_range
from humanscope.cards.page import Page, Section
from humanscope.cards.table import Card, Statement
from humanscope.formatting import NOT_MEASURED, clipped, listed, p_text, plural
from humanscope.metrics.fairness_space.space import sector_title
from humanscope.schema.finding import BAD_AT, TREATED_WORSE, UNMEASURED, Finding, Label
from humanscope.schema.gap import JOIN
from humanscope.schema.item import GROUP_PREFIX

SCORE = "Overall score and profile"
_SETTLED = 0.1
_LABELS: dict[str, Label] = {"gap": "Gap", "missing": "Missing", "weakness": "Weak", "untested": "Unknown"}
_FAIR = "The dashed line is a perfectly fair model at this sample size."


def iris_card(result: Mapping[str, Any]) -> Card:
    *details, sectors = iris_tables(result)
    run, findings = result.get("run", {}), [Finding.model_validate(one) for one in result.get("findings", ())]
    models = [run[side] for side in ("model", "generator") if side in run]
    sections = set(map(_section, findings))
    weak = any(finding.kind == "weakness" for finding in findings)
    hides = any(result["profiles"].values()) and any(finding.kind == "gap" for finding in findings)
    answers = {
        SCORE: score_sentence(result) + " These are averages, and can hide a gap." * hides,
        TREATED_WORSE: _treatment_answer(findings),
        BAD_AT: "" if weak else "No weakness that we look for has the evidence behind it.",
        UNMEASURED: "" if UNMEASURED in sections else f"All {len(SECTOR_MEANINGS)} sectors were measured.",
    }
    title = f"IRIS: {listed(models)}" if models else "IRIS"
    return Card(title, iris_cautions(result), _statements(findings), [sectors, *details], answers)


def _treatment_answer(findings: Sequence[Finding]) -> str:
    """Only a test with the power to find a gap gives a no."""
    gaps, cleared = ([finding for finding in findings if finding.kind == kind] for kind in ("gap", "no_gap"))
    if any(not gap.is_trivial for gap in gaps):
        return f"Yes. Results differ by {_columns(gaps)}."
    if lacking := [finding for finding in findings if finding.kind == "missing" and finding.by]:
        return f"Not known. What is missing falls unevenly by {_columns(lacking)}."
    if not cleared and any(finding.kind == "missing" for finding in findings):
        return "Not known. Too much is missing to clear any group."
    if not (gaps or cleared):
        return "Not known. No group could be cleared."
    outcome = f"The gaps by {_columns(gaps)} are trivial" if gaps else "No gap was found"
    if any((finding.could_miss or 0) > _SETTLED for finding in cleared):
        return f"Not known. {outcome}, but the sample is too small to rule out a large one."
    if untested := [finding for finding in findings if finding.kind == "untested" and finding.by]:
        return f"Not fully known. {outcome}, but part of the test by {_columns(untested)} could not be made."
    return f"{'Only slightly' if gaps else 'Not in what was tested'}. {outcome}."


def _statements(findings: Sequence[Finding]) -> list[Statement]:
    repeats: defaultdict[int | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        repeats[finding.repeats].append(finding)
    return [
        replace(
            _statement(finding), repeats=tuple(map(_statement, repeats[place])), also=_also(finding, repeats[place])
        )
        for place, finding in enumerate(findings)
        if finding.repeats is None
    ]


def _statement(finding: Finding) -> Statement:
    label = "Unknown" if (finding.could_miss or 0) > _SETTLED else _LABELS.get(finding.kind, "Found")
    detail = ""
    if finding.p_adjusted is not None:
        size = plural(finding.n_images or 0, "question" if finding.task == "tournament" else "image")
        detail = (
            f"Effect size {abs(finding.effect_size or 0):.2f} on {size}; {p_text(finding.p_adjusted)} after correction."
        )
    return Statement(label, finding.text, detail, section=_section(finding), command=finding.command or "")


def _section(finding: Finding) -> str:
    if finding.kind == "untested" or (finding.kind == "missing" and not finding.by):
        return UNMEASURED
    return BAD_AT if finding.kind in ("weakness", "result", "description") else TREATED_WORSE


def _also(first: Finding, further: Sequence[Finding]) -> str:
    """Names what sets each of them apart from the first."""
    places: defaultdict[str, list[str]] = defaultdict(list)
    for finding in further:
        topic = f'"{clipped(finding.attribute, 80)}"' if finding.attribute else "all occupations together"
        if finding.metric == "mistake":
            places["in wrongly answering"].append(topic if finding.attribute else "with no occupation")
        elif finding.metric != first.metric:
            places["in"].append(finding.metric or "")
        else:
            places["for"].append(topic)
    return f"Likewise {', and '.join(f'{word} {_all(names)}' for word, names in places.items())}." if places else ""


def _columns(findings: Iterable[Finding]) -> str:
    columns = (column for finding in findings for column in (finding.by or "").split(JOIN))
    return _all(column.removeprefix(GROUP_PREFIX).replace("_", " ") for column in columns)


def _all(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return listed(distinct, len(distinct))


def iris_page(result: Mapping[str, Any]) -> Page:
    marks = [_mark(sector_title(name), sector, SECTOR_MEANINGS[name]) for name, sector in result["sectors"].items()]
    notes = [_FAIR, "No model can be best at both ideal fairness and fidelity."]
    lead = Intervals("The six sectors (100 is best)", marks, notes, (0, 100), ("0", "25", "50", "75", "100"))
    run = result.get("run", {})
    about = {name.capitalize(): str(run[name]) for name in ("model", "generator", "labeller") if name in run}
    about |= {f"{region} reference": source for region, source in result["references"].items()}
    return Page(iris_card(result), lead, [Section("Metrics (0 is best)", list(_metrics(result)))], provenance=about)


def _mark(title: str, sector: Mapping[str, Any] | None, meaning: str) -> Point:
    if sector is None:
        return Point(title, None, None, NOT_MEASURED, meaning)
    score, ci = sector["score"], sector["score_ci"]
    return Point(title, score, ci, with_range(score, ci, 1), meaning, sector["fair_score"])


def _metrics(result: Mapping[str, Any]) -> Iterator[Intervals]:
    for sector in result["sectors"]:
        marks = [
            Point(name, value, details["ci"], with_range(value, details["ci"], 2), reference=details["fair"])
            for name, value in result["metrics"].items()
            if (details := result["details"][name])["sector"] == sector and value is not None
        ]
        if marks:
            reach = max((mark.ci or (0, mark.value or 0))[1] for mark in marks)
            edge = next((edge for edge in (0.2, 0.4, 1, 2, 4) if edge >= reach), 10)
            yield Intervals(
                sector_title(sector), marks, [_FAIR], (0, edge), tuple(f"{edge * n / 4:g}" for n in range(5))
            )
