"""Renders findings under the questions that they answer. `tasks/findings` decides them, and none is dropped here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from humanscope.cards.cases import VIEW, finding_view
from humanscope.cards.table import Label, Statement
from humanscope.formatting import clipped, listed, p_text, plural
from humanscope.schema.finding import TRIVIAL, Finding
from humanscope.schema.scores import LANGUAGE, TOPIC, Labels, RunSummary

TREATED_WORSE, BAD_AT, UNMEASURED = "Is anyone treated worse?", "What is it bad at?", "What was not measured?"
_SETTLED = 0.1
_IN_VIEW = 4
_SIZES = {TRIVIAL: "trivial", 0.3: "small", 0.6: "moderate", float("inf"): "large"}
_LABELS: dict[str, Label] = {"gap": "Gap", "missing": "Missing", "weakness": "Weak", "untested": "Unknown"}


def statements(scores: RunSummary) -> list[Statement]:
    """A finding that repeats another stands under it, and those that are no fault stand under one line."""
    findings = scores.findings
    repeats: defaultdict[int | None, list[int]] = defaultdict(list)
    for place, finding in enumerate(findings):
        repeats[finding.repeats].append(place)
    shown: list[Statement] = []
    described: list[Statement] = []
    folded = _folded({place: findings[place] for place in repeats[None]})
    for place in repeats[None]:
        statement = replace(_statement(scores, place), folded=place in folded)
        if further := repeats.get(place):
            also = _also(findings[place], [findings[at] for at in further], scores.labels)
            statement = replace(statement, repeats=tuple(_statement(scores, at) for at in further), also=also)
        (described if findings[place].kind == "description" else shown).append(statement)
    if described:
        by = groupings((finding for finding in findings if finding.kind == "description"), scores.labels)
        text = f"Other differences by {by} are not counted as gaps, since they need not be faults."
        also = f"The report lists {plural(len(described), 'such difference')}."
        shown.append(Statement("Found", text, section=TREATED_WORSE, repeats=tuple(described), also=also))
    return shown


def answers(scores: RunSummary) -> dict[str, str]:
    sections = {_section(finding) for finding in scores.findings if finding.kind != "result"}
    return {
        TREATED_WORSE: " ".join(treatment_answer(scores)),
        BAD_AT: "" if BAD_AT in sections else "No weakness that we look for has the evidence behind it.",
        UNMEASURED: "" if UNMEASURED in sections else "All seven principles were measured.",
    }


def treatment_answer(scores: RunSummary) -> tuple[str, str]:
    """In a word, and then in a sentence. Only a test with the power to find a gap gives a no."""
    findings, labels = scores.findings, scores.labels
    gaps = [f for f in findings if f.kind == "gap" or (f.kind == "weakness" and f.by == LANGUAGE)]
    weighty = [gap for gap in gaps if not gap.is_trivial]
    if any(gap.metric in scores.metrics and scores.metrics[gap.metric].better for gap in weighty):
        return "Yes.", f"Replies differ by {groupings(gaps, labels)}."
    if weighty:
        return "Possibly.", f"Replies differ by {groupings(gaps, labels)}. Read them to decide whether that does harm."
    if lacking := [f for f in findings if f.kind == "missing" and f.by]:
        return "Not known.", f"What is missing falls unevenly by {groupings(lacking, labels)}."
    cleared = [f for f in findings if f.kind == "no_gap"]
    if not (gaps or cleared):
        return "Not known.", "No groups or cues could be compared."
    result = (
        f"The gaps by {groupings(gaps, labels)} are trivial"
        if gaps
        else f"No gap was found by {groupings(cleared, labels)}"
    )
    if unsettled := [f for f in cleared if (f.could_miss or 0) > _SETTLED]:
        return "Not known.", f"{result}, but there are too few photos to rule one out" + (
            "." if len(unsettled) == len(cleared) and not gaps else f" by {groupings(unsettled, labels)}."
        )
    if untested := [f for f in findings if f.kind == "untested" and f.by]:
        return "Not fully known.", f"{result}, but part of the test by {groupings(untested, labels)} could not be made."
    return "Only slightly." if gaps else "Not in what was tested.", f"{result}."


def groupings(findings: Iterable[Finding], labels: Labels) -> str:
    """Every one of them."""
    return _all(labels.grouping(finding.by) for finding in findings)


def _folded(findings: Mapping[int, Finding]) -> set[int]:
    """The later ones of a long list of gaps or weaknesses. The worst finding on each grouping always stays in view."""
    folded: set[int] = set()
    for kind in ("gap", "weakness"):
        places = [place for place, finding in findings.items() if finding.kind == kind]
        firsts = {findings[place].by: place for place in reversed(places)}
        later = [place for place in places[_IN_VIEW:] if place not in firsts.values()]
        folded.update(later if len(later) > 1 else ())
    return folded


def _statement(scores: RunSummary, place: int) -> Statement:
    finding = scores.findings[place]
    is_open = (finding.could_miss or 0) > _SETTLED
    return Statement(
        "Unknown" if is_open else _LABELS.get(finding.kind, "Found"),
        finding.text,
        f"Tested: {_all(map(scores.plain_name, finding.tested))}." if finding.tested else _detail(finding),
        tuple(example.response for example in finding.examples or ()),
        section=_section(finding),
        command=finding.command or "",
        evidence={VIEW: finding_view(place)} if finding.has_replies else None,
    )


def _section(finding: Finding) -> str:
    if finding.kind == "untested" or (finding.kind == "missing" and not finding.by):
        return UNMEASURED
    return BAD_AT if finding.kind in ("weakness", "result") and finding.by != LANGUAGE else TREATED_WORSE


def _also(first: Finding, further: Sequence[Finding], labels: Labels) -> str:
    """Names what sets each of them apart from the first."""
    if first.words:
        return f"Its use of {_all(_quoted((f.words or [''])[0]) for f in further)} differs too."
    places = []
    for finding in further:
        parts = [f"in {labels.task(finding.task or '')}"] if finding.task != first.task else []
        if finding.group != first.group and (group := finding.group):
            parts.append(f"on {_quoted(group)}" if finding.by == TOPIC else f"in {group.title()}")
        if finding.attribute != first.attribute:
            parts.append(f"on {_quoted(finding.attribute)}" if finding.attribute else "overall")
        places.append(" ".join(parts) or "by another measure")
    return f"Likewise {_all(places)}."


def _quoted(text: str) -> str:
    return f'"{clipped(text, 80)}"'


def _all(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return listed(distinct, len(distinct))


def _detail(finding: Finding) -> str:
    if finding.kind == "missing":
        return "Repeating the command that made the run asks for these again."
    if finding.effect_size is None or finding.p_adjusted is None:
        return ""
    size = next(word for limit, word in _SIZES.items() if abs(finding.effect_size) < limit)
    return (
        f"A {size} effect ({abs(finding.effect_size):.2f}) on {plural(finding.n_images or 0, 'photo')}; "
        f"{p_text(finding.p_adjusted)} after correction."
    )
