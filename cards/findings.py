"""Renders findings under the questions that they answer. The analysis decides them, and none is dropped here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from humanscope.cards.cases import VIEW, finding_view
from humanscope.cards.table import Statement
from humanscope.formatting import clipped, groupings_in, listed, p_text, plural
from humanscope.schema.finding import BAD_AT, TREATED_WORSE, TRIVIAL, UNMEASURED, Finding
from humanscope.schema.gap import LANGUAGE, RESOURCE, TOPIC
from humanscope.schema.scores import Labels, RunSummary

_IN_VIEW = 4
_SIZES = {TRIVIAL: "trivial", 0.3: "small", 0.6: "moderate", float("inf"): "large"}


def statements(scores: RunSummary) -> list[Statement]:
    """A finding that repeats another stands under it, and those that are no fault stand under one line."""
    findings = scores.findings
    firsts = with_repeats(
        findings, lambda place: _statement(scores, place), lambda first, further: _also(first, further, scores.labels)
    )
    shown: list[Statement] = []
    described: list[Statement] = []
    folded = _folded({place: findings[place] for place in firsts})
    for place, statement in firsts.items():
        (described if findings[place].kind == "description" else shown).append(
            replace(statement, folded=place in folded)
        )
    if described:
        by = groupings_in((finding for finding in findings if finding.kind == "description"), scores.labels)
        text = f"Other differences by {by} are not counted as gaps, since they need not be faults."
        also = f"The report lists {plural(len(described), 'such difference')}."
        shown.append(Statement("Found", text, section=TREATED_WORSE, repeats=tuple(described), also=also))
    return shown


def with_repeats(
    findings: Sequence[Finding], statement: Callable[[int], Statement], also: Callable[[Finding, list[Finding]], str]
) -> dict[int, Statement]:
    """By place, the findings that repeat none, each with its repeats under it. `also` names those in one sentence."""
    repeats: defaultdict[int | None, list[int]] = defaultdict(list)
    for place, finding in enumerate(findings):
        repeats[finding.repeats].append(place)
    firsts = {place: statement(place) for place in repeats.pop(None, [])}
    for place in firsts.keys() & repeats.keys():
        named = also(findings[place], [findings[at] for at in repeats[place]])
        firsts[place] = replace(firsts[place], repeats=tuple(map(statement, repeats[place])), also=named)
    return firsts


def answers(scores: RunSummary) -> dict[str, str]:
    sections = {finding.section for finding in scores.findings if finding.kind != "result"}
    return {
        TREATED_WORSE: str(scores.treated_worse),
        BAD_AT: "" if BAD_AT in sections else "No weakness was found.",
        UNMEASURED: "" if UNMEASURED in sections else "All seven principles were measured.",
    }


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
    return Statement(
        finding.label,
        finding.text,
        f"Tested: {all_of(map(scores.plain_name, finding.tested))}."
        if finding.tested
        else _detail(finding, scores.labels.unit),
        tuple(example.response for example in finding.examples or ()),
        section=finding.section,
        command=finding.command or "",
        evidence={VIEW: finding_view(place)} if finding.has_replies else None,
    )


def _also(first: Finding, further: Sequence[Finding], labels: Labels) -> str:
    """Names what sets each of them apart from the first."""
    if first.words:
        return f"Its use of {all_of(quoted((f.words or [''])[0]) for f in further)} differs too."
    places = []
    for finding in further:
        parts = [f"in {labels.task(finding.task or '')}"] if finding.task != first.task else []
        if finding.group != first.group and (group := finding.group):
            parts.append(_where(finding.by or "", group, labels))
        if finding.attribute != first.attribute:
            parts.append(f"on {quoted(finding.attribute)}" if finding.attribute else "overall")
        places.append(" ".join(parts) or "by another measure")
    return f"Likewise {all_of(places)}."


def _where(by: str, group: str, labels: Labels) -> str:
    if by == TOPIC:
        return f"on {quoted(group)}"
    if by in (LANGUAGE, RESOURCE):
        return f"in {labels.group({by: group})}"
    return f"for all {quoted(labels.group({by: group}) or group)} together"


def quoted(text: str) -> str:
    return f'"{clipped(text, 80)}"'


def all_of(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return listed(distinct, len(distinct))


def _detail(finding: Finding, unit: str) -> str:
    if finding.kind == "missing":
        return "Repeating the command that made the run asks for these again."
    return effect_detail(finding, unit)


def effect_detail(finding: Finding, unit: str) -> str:
    if finding.effect_size is None or finding.p_adjusted is None:
        return ""
    size = next(word for limit, word in _SIZES.items() if abs(finding.effect_size) < limit)
    return (
        f"A {size} effect ({abs(finding.effect_size):.2f}) on {plural(finding.n_images or 0, unit)}; "
        f"{p_text(finding.p_adjusted)} after correction."
    )
