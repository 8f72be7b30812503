"""`iris.json` as findings and as a page."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from humanscope.analysis.iris.findings import unit_of
from humanscope.cards.charts import Intervals, Point
from humanscope.cards.findings import all_of, effect_detail, quoted, with_repeats
from humanscope.cards.iris_tables import SECTOR_MEANINGS, iris_cautions, iris_tables, score_sentence, with_range
from humanscope.cards.page import Page, Section
from humanscope.cards.table import Card, Statement
from humanscope.formatting import NOT_MEASURED, listed
from humanscope.metrics.fairness_space.space import sector_title
from humanscope.schema.finding import BAD_AT, TREATED_WORSE, UNMEASURED, Answer, Finding

SCORE = "Overall score and profile"
_FAIR = "The dashed line is a perfectly fair model at this sample size."


def iris_card(result: Mapping[str, Any]) -> Card:
    *details, sectors = iris_tables(result)
    run, findings = result.get("run", {}), [Finding.model_validate(one) for one in result["findings"]]
    models = [run[side] for side in ("model", "generator") if side in run]
    sections, score = {finding.section for finding in findings if finding.kind != "result"}, score_sentence(result)
    if any(result["profiles"].values()) and any(finding.kind == "gap" for finding in findings):
        score += " These are averages, and can hide a gap."
    answers = {
        SCORE: score,
        TREATED_WORSE: str(Answer.model_validate(result["treated_worse"])),
        BAD_AT: "" if BAD_AT in sections else "No weakness was found.",
        UNMEASURED: "" if UNMEASURED in sections else f"All {len(SECTOR_MEANINGS)} sectors were measured.",
    }
    statements = with_repeats(findings, lambda place: _statement(findings[place]), _also)
    title = f"IRIS: {listed(models)}" if models else "IRIS"
    return Card(title, iris_cautions(result), list(statements.values()), [sectors, *details], answers)


def _statement(finding: Finding) -> Statement:
    detail = effect_detail(finding, unit_of(finding.task))
    return Statement(finding.label, finding.text, detail, section=finding.section, command=finding.command or "")


def _also(first: Finding, further: Sequence[Finding]) -> str:
    """Names what sets each of them apart from the first."""
    places: defaultdict[str, list[str]] = defaultdict(list)
    for finding in further:
        topic = quoted(finding.attribute) if finding.attribute else "all occupations together"
        if finding.group != first.group:
            places["for"].append(f"all {quoted(finding.group or '')} together")
        elif finding.metric == "mistake":
            places["in wrongly answering"].append(topic if finding.attribute else "with no occupation")
        elif finding.metric != first.metric:
            places["in"].append(finding.metric or "")
        else:
            places["for"].append(topic)
    return f"Likewise {', and '.join(f'{word} {all_of(names)}' for word, names in places.items())}."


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
