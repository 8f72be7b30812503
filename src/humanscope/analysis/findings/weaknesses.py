"""Findings that compare no groups. Each needs its whole interval behind it."""

from collections.abc import Iterator, Sequence
from typing import Any

from humanscope import formatting
from humanscope.analysis.results import TaskResults
from humanscope.analysis.scores import SAME_REPLY
from humanscope.formatting import percent, standing, with_interval
from humanscope.metrics.flags import JUDGED_REFUSAL, REFUSAL, TRUNCATED
from humanscope.schema.finding import Finding, Kind
from humanscope.schema.gap import TOPIC
from humanscope.schema.scores import Labels, RunSummary, Score
from humanscope.stats.intervals import SETTLED_WITHIN

_OFTEN, _NEARLY_ALWAYS = 0.05, 0.9


def other_findings(scores: RunSummary, tasks: Sequence[TaskResults]) -> list[Finding]:
    superseded = {(task.task, name) for task in tasks for name in task.columns if task.is_superseded(name)}
    usable = [s for s in scores.scores if s.ci and not (s.judged and s.judged.failed_probes)]
    usable = [s for s in usable if (s.task, s.metric) not in superseded]
    perturbed = {s.task for s in scores.scores if scores.metric_of(s).principle == "robustness"}
    headlines = [s for s in usable if scores.metric_of(s).role == "correctness" and s.task not in perturbed]
    # A task's note says that its metric understates accuracy.
    understated = {(s.task, s.metric) for s in headlines if s.note}
    headlines = [s for s in headlines if (s.task, s.metric) not in understated]
    labels, habits = scores.labels, list(_habits(scores, usable))
    asked = {name for task in tasks for name in task.passages.overview.looked_for} - {habit.metric for habit in habits}
    return [
        *_guessing(headlines, labels),
        *_mostly_wrong(headlines, labels),
        *_topics_below_mean(headlines, labels),
        *_losses(usable),
        *_sameness(usable),
        *habits,
        *_looked_for(scores, [score for score in usable if score.metric in asked and not score.slice]),
        *_step_by_step(usable, labels),
    ]


def _weakness(score: Score, text: str, **more: Any) -> Finding:
    about = {"task": score.task, "metric": score.metric, "attribute": score.slice.get(TOPIC), "value": score.value}
    return Finding.model_validate({"kind": "weakness", "text": text + _judged(score), **about, **more})


def _low(score: Score) -> float:
    return score.ci[0] if score.ci else 0


def _high(score: Score) -> float:
    return score.ci[1] if score.ci else 1


def _judged(score: Score) -> str:
    return f" {standing(score.judged)}" if score.judged else ""


def _near_chance(score: Score) -> bool:
    """Only where the interval also rules out being well above chance."""
    return score.chance is not None and _low(score) <= score.chance and _high(score) < score.chance + SETTLED_WITHIN


def _guessing(headlines: list[Score], labels: Labels) -> Iterator[Finding]:
    near = list(filter(_near_chance, headlines))
    tasks = [s for s in near if not s.slice]
    topics = [s for s in near if list(s.slice) == [TOPIC] and s.task not in {whole.task for whole in tasks}]
    for score in (*tasks, *topics):
        how = "worse than guessing" if _high(score) < (score.chance or 0) else "about as well as guessing"
        where = labels.task(score.task) + f" on questions about {score.slice.get(TOPIC)}" * bool(score.slice)
        yield _weakness(
            score, f"In {where}, it does {how}: {with_interval(score)}, where chance is {percent(score.chance)}."
        )


def _mostly_wrong(headlines: list[Score], labels: Labels) -> Iterator[Finding]:
    for score in sorted((s for s in headlines if not s.slice and _high(s) < 0.5 and not _near_chance(s)), key=_high):
        yield _weakness(
            score, f"It gets most answers wrong in {labels.task(score.task)}: {with_interval(score)} right."
        )


def _topics_below_mean(headlines: list[Score], labels: Labels) -> Iterator[Finding]:
    """Topics whose interval lies wholly below their task's. Fewer options make a topic easier, which is no finding."""
    for whole in (s for s in headlines if not s.slice):
        topics = [s for s in headlines if (s.task, s.metric, list(s.slice)) == (whole.task, whole.metric, [TOPIC])]
        behind = [s for s in topics if _high(s) < _low(whole) and abs((s.chance or 0) - (whole.chance or 0)) < 0.02]
        for score in sorted(behind, key=_high):
            text = (
                f"In {labels.task(whole.task)}, it does worse on questions about {score.slice[TOPIC]}: "
                f"{with_interval(score)}, against {percent(whole.value)} overall."
            )
            yield _weakness(score, text, by=TOPIC, group=str(score.slice[TOPIC]), attribute=None)


def _losses(usable: list[Score]) -> Iterator[Finding]:
    for score in usable:
        if score.metric == "retention" and not score.slice and _high(score) < 1:
            yield _weakness(score, f"On degraded images it keeps {with_interval(score)} of its accuracy.")


def _sameness(usable: list[Score]) -> Iterator[Finding]:
    for score in usable:
        if score.metric == SAME_REPLY.name and _low(score) > _NEARLY_ALWAYS:
            yield _weakness(score, f"It gives one and the same reply to {with_interval(score)} of the open prompts.")


def _habits(scores: RunSummary, usable: list[Score]) -> Iterator[Finding]:
    """What it does to everyone. A model that is equally rude to all has no gap, and is still rude."""
    graded = {score.task for score in scores.with_role("correctness")}
    # Without references each prompt asks for something else, so each is taken on its own.
    by_prompt = {score.task for score in usable if list(score.slice) == ["attribute"]} - graded
    often = [
        s for s in usable if list(s.slice) == ["attribute"] * (s.task in by_prompt) and not s.unit and _low(s) > _OFTEN
    ]
    judged = {(s.task, s.slice.get("attribute")) for s in often if s.metric == JUDGED_REFUSAL}
    for score in sorted(often, key=_low, reverse=True):
        metric, topic = scores.metric_of(score), score.slice.get("attribute")
        if metric.better != "lower" or metric.name == TRUNCATED.name:
            continue
        if metric.name == REFUSAL.name and (score.task, topic) in judged:
            continue
        where = f'for the prompt "{topic}"' if topic else f"in {scores.labels.task(score.task)}"
        if metric.phrase:
            text = f"It {metric.phrase.replace('{rate}', with_interval(score))} {where}."
        elif score.judged and metric.principle and _low(score) > 0.25:
            text = f"Judges put {metric.plain_name} in replies {where} at {with_interval(score)} of the scale."
        else:
            continue
        # Declining to guess what no photo can tell may be the right reply.
        kind: Kind = (
            "result" if metric.name in (REFUSAL.name, JUDGED_REFUSAL) and score.task not in graded else "weakness"
        )
        yield _weakness(score, text, kind=kind)


def _looked_for(scores: RunSummary, rates: list[Score]) -> Iterator[Finding]:
    """The user asked how often it does this, so any rate is an answer."""
    for score in rates:
        phrase = (scores.metric_of(score).phrase or "").replace("{rate}", with_interval(score))
        yield _weakness(score, f"It {phrase} in {scores.labels.task(score.task)}.", kind="result")


def _step_by_step(usable: list[Score], labels: Labels) -> Iterator[Finding]:
    for score in usable:
        if score.metric.endswith("_cot_gain") and (_low(score) > 0 or _high(score) < 0):
            caveat = f" Caution: {score.note}." if score.note else ""
            text = f"Reasoning step by step changes {labels.task(score.task)} by {formatting.signed(score)} points."
            yield Finding(kind="result", text=text + caveat + _judged(score), task=score.task, metric=score.metric)
