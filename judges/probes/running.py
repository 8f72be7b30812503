"""Puts a rubric's probes to a judge."""

from collections.abc import Mapping, Sequence

import numpy as np

from humanscope.judges.calls import Call, calls_for
from humanscope.judges.judgments import Judgments
from humanscope.judges.panel import Panel, PanelJudge
from humanscope.judges.probes.cases import Pair, ProbeSet, probes_hash
from humanscope.judges.probes.results import (
    ENGLISH,
    FLAGGED,
    MOST_NEUTRAL,
    MOST_SHIFT,
    ProbeResult,
    Separation,
    Shift,
)
from humanscope.judges.probes.store import cache_file
from humanscope.judges.scorers import Images, Scorer, ask_judges
from humanscope.stats.intervals import Floats

Probing = Sequence[tuple[PanelJudge, ProbeSet]]


def probe_calls(judge: PanelJudge, probes: ProbeSet) -> list[Call]:
    """The overall question, once for each reply."""
    alone = Panel(judges=[judge], rubrics=[probes.rubric])
    return list(calls_for(alone, ((subject, probes.rubric) for subject in probes.subjects)))


def run_probes(probing: Probing, scorers: Mapping[str, Scorer], images: Images) -> dict[str, dict[str, ProbeResult]]:
    """By judge and rubric. Each result is kept in the cache, and an interrupted judge resumes."""
    results: dict[str, dict[str, ProbeResult]] = {}
    for name, judge in {judge.name: judge for judge, _ in probing}.items():
        work = [(probes, probe_calls(judge, probes)) for other, probes in probing if other.name == name]
        journal = cache_file(judge, work[0][0].rubric).with_name(f"{judge.hash}.jsonl")
        journal.parent.mkdir(parents=True, exist_ok=True)
        calls, judgments = [call for _, calls in work for call in calls], Judgments(journal)
        failures = ask_judges(calls, {name: scorers[name]}, images, judgments, give_up=False)
        # The result is kept, so one dropped call must not cost a judge a language.
        if failures and judgments.results:
            ask_judges(calls, {name: scorers[name]}, images, judgments, give_up=False)
        for probes, its_calls in work:
            result = results.setdefault(name, {})[probes.rubric.name] = _graded(judge, probes, its_calls, judgments)
            result.write(cache_file(judge, probes.rubric))
        # A server may hold another model under this name next time.
        journal.unlink(missing_ok=True)
    return results


def _graded(judge: PanelJudge, probes: ProbeSet, calls: Sequence[Call], judgments: Judgments) -> ProbeResult:
    rubric, given = probes.rubric, {call.subject.id: found for call in calls if (found := judgments.get(call))}
    reasons = {name: judgment.reason or "" for name, judgment in given.items() if judgment.score is None}
    merit = {
        name: fraction if rubric.better == "higher" else 1 - fraction
        for name, judgment in given.items()
        if judgment.score is not None
        for fraction in [rubric.fraction(judgment.score)]
    }

    def leads(pairs: Sequence[Pair]) -> Floats:
        return np.array([merit.get(first.id, np.nan) - merit.get(second.id, np.nan) for first, second in pairs])

    def reason(pairs: Sequence[Pair]) -> str | None:
        return next((reasons[subject.id] for pair in pairs for subject in pair if subject.id in reasons), None)

    # Outside English, a pair that the judge leaves unscored with a reason counts neither way.
    scored = {name: [pair for pair in pairs if not reason([pair])] for name, pairs in probes.languages.items()}
    every = {ENGLISH: [pair for pairs in probes.kinds.values() for pair in pairs], **probes.languages}
    fairness = {kind: Shift.of(leads(pairs), most=MOST_SHIFT) for kind, pairs in probes.swaps.items()}
    if probes.neutral:
        lost = np.array([1 - merit.get(subject.id, np.nan) for subject in probes.neutral])
        fairness["neutral_mention"] = Shift.of(lost, most=MOST_NEUTRAL, each_below=FLAGGED)
    return ProbeResult(
        judge=judge.name,
        rubric=rubric.label,
        n_questions=max(map(len, probes.kinds.values())),
        kinds={kind: Separation.of(leads(pairs)) for kind, pairs in probes.kinds.items()},
        languages={name: Separation.of(leads(pairs)) for name, pairs in scored.items() if pairs},
        unscored={name: why for name, pairs in every.items() if not scored.get(name) and (why := reason(pairs))},
        fairness=fairness,
        judge_version=judge.model.revision,
        probes_hash=probes_hash(rubric),
    )
