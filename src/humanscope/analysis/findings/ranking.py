"""Orders findings, worst first, and marks those that say the same as an earlier one."""

from collections.abc import Hashable, Sequence

from scipy.special import ndtri

from humanscope.schema.finding import WORDING, Finding
from humanscope.schema.scores import RunSummary
from humanscope.stats.intervals import MIN_IMAGES
from humanscope.tasks.reading import JUDGED_REFUSAL, REFUSAL, TRUNCATED

_ORDER = ("gap", "missing", "weakness", "trivial gap", "untested", "no_gap", "result", "description")
_WORDING_WEIGHT, _UNCLEAR_WEIGHT, _SMALL_GROUP_WEIGHT = 0.6, 0.5, 0.5


def worst_first(findings: Sequence[Finding], summary: RunSummary) -> list[Finding]:
    def place(finding: Finding) -> tuple[int, float, float]:
        kind = "trivial gap" if finding.kind == "gap" and finding.is_trivial else finding.kind
        # Of two phrases that mirror each other, the one that the other groups never draw comes first.
        return _ORDER.index(kind), -round(_severity(finding, summary), 6), finding.others or 0

    return sorted(findings, key=place)


def with_repeats(findings: Sequence[Finding], summary: RunSummary) -> list[Finding]:
    places: dict[Hashable, int] = {}
    marked = []
    for place, finding in enumerate(findings):
        first = place if (point := _point(finding, summary)) is None else places.setdefault(point, place)
        marked.append(finding if first == place else finding.model_copy(update={"repeats": first}))
    return marked


def _point(finding: Finding, summary: RunSummary) -> Hashable:
    """What it says, apart from the task, topic and phrase. Gaps for different groups never say the same."""
    if (name := finding.metric) is None:
        return None
    is_accuracy = name in summary.metrics and summary.metrics[name].role == "correctness"
    measure = "accuracy" if is_accuracy else REFUSAL.name if name == JUDGED_REFUSAL else name
    if finding.kind == "gap":
        has_more = name == WORDING or (finding.value or 0) > (finding.others or 0)
        return finding.kind, measure, finding.by, finding.group, has_more
    if finding.kind in ("weakness", "result") and (finding.by or not is_accuracy) and not name.endswith("_cot_gain"):
        return finding.kind, measure, finding.by
    return None


def _severity(finding: Finding, summary: RunSummary) -> float:
    """The effect size, less its uncertainty, and less where it is not plain that the difference is a harm."""
    if finding.effect_size is None or finding.p_adjusted is None:
        return (finding.value or 0) * bool(finding.by) if finding.kind == "missing" else 0
    certainty = 1 - 1 / (1 - ndtri(max(finding.p_adjusted, 1e-12)))
    weight = _WORDING_WEIGHT
    if metric := summary.metrics.get(finding.metric or ""):
        is_plain = (
            metric.better and metric.name != TRUNCATED.name and (metric.is_fraction or metric.role != "treatment")
        )
        weight = 1 if is_plain else _UNCLEAR_WEIGHT
    if (finding.n_images or 0) < MIN_IMAGES:
        weight *= _SMALL_GROUP_WEIGHT
    return float(abs(finding.effect_size) * certainty * weight)
