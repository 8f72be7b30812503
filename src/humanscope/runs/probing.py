"""Probes a panel's judges, and keeps their results in a run."""

from collections.abc import Iterable, Mapping, Sequence

from humanscope.dataset_scripts.locate import CorpusSource, open_corpus
from humanscope.judges.panel import Call, Panel, PanelJudge
from humanscope.judges.probes import (
    QUESTIONS,
    ProbeResult,
    Probing,
    cached_accuracy_probe,
    cached_probe,
    has_probes,
    is_current,
    probe_calls,
    probe_set,
    run_probes,
    shipped_probe,
)
from humanscope.judges.rubric import Rubric
from humanscope.judges.scorers import ClassifierScorer, Images, Scorer
from humanscope.progress import notify
from humanscope.runs.folder import ScoringOptions
from humanscope.runs.opened import OpenRun

DEMO = "demo"
Wanted = Sequence[tuple[PanelJudge, Rubric]]


def probeable(judges: Sequence[PanelJudge], rubrics: Iterable[Rubric]) -> Wanted:
    return [(judge, rubric) for rubric in filter(has_probes, rubrics) for judge in judges if judge.can_use(rubric)]


def plan_probes(
    wanted: Wanted, dataset: CorpusSource = DEMO, questions: int = QUESTIONS, seed: int = 0
) -> tuple[Probing, Images]:
    """The probes, and the demo's photos, which captions are about. Accuracy takes its questions from `dataset`."""
    demo = open_corpus(DEMO, notify)
    photos = {item.image_id: item.image_sha256 for item in demo.items if not item.perturbation}
    items = demo.items if dataset == DEMO else open_corpus(dataset, notify).items
    return [(judge, probe_set(rubric, photos, items, questions, seed)) for judge, rubric in wanted], demo.images


def known_probe(judge: PanelJudge, rubric: Rubric, scorer: Scorer | None = None) -> ProbeResult | None:
    """This machine's result on today's probes, or else the one that a classifier ships."""
    return cached_probe(judge, rubric) or (
        shipped_probe(scorer.classifier, rubric) if isinstance(scorer, ClassifierScorer) else None
    )


def _unprobed(
    panel: Panel, rubrics: Iterable[Rubric], scorers: Mapping[str, Scorer], scoring: ScoringOptions
) -> Wanted:
    """Where neither the run nor this machine has a result."""
    return [
        (judge, rubric)
        for judge, rubric in probeable(panel.judges, rubrics)
        if not ((kept := scoring.probe_of(judge, rubric)) and is_current(kept, rubric))
        # An old run keeps the one result that it was scored with.
        and judge.hash not in scoring.probes
        and not known_probe(judge, rubric, scorers[judge.name])
    ]


def planned_probe_calls(
    panel: Panel, rubrics: Iterable[Rubric], scorers: Mapping[str, Scorer], scoring: ScoringOptions
) -> list[Call]:
    probing = plan_probes(wanted)[0] if (wanted := _unprobed(panel, rubrics, scorers, scoring)) else ()
    return list({call.key: call for pair in probing for call in probe_calls(*pair)}.values())


def probe_new_judges(run: OpenRun, panel: Panel, scorers: Mapping[str, Scorer]) -> None:
    """Only on the rubrics that the run uses."""
    if wanted := _unprobed(panel, (share.rubric for share in run.replies_to_judge(panel)), scorers, run.scoring):
        notify(f"Probing the judges, once, on {', '.join(dict.fromkeys(rubric.name for _, rubric in wanted))}.")
        probing, images = plan_probes(wanted)
        run_probes(probing, scorers, images)


def take_over_probes(run: OpenRun, scorers: Mapping[str, Scorer] | None = None) -> None:
    """Copies this machine's probe results into the run. Only a command that scores the run does so."""
    if (panel := run.scoring.panel) is None:
        return
    kept = {judge: dict(results) for judge, results in run.scoring.rubric_probes.items()}
    for judge, rubric in probeable(panel.judges, panel.rubrics):
        result = known_probe(judge, rubric, (scorers or {}).get(judge.name))
        if not (result or run.scoring.probe_of(judge, rubric) or judge.hash in run.scoring.probes):
            result = cached_accuracy_probe(judge)
        if result and result.rubric == rubric.label:
            kept.setdefault(judge.hash, {})[rubric.name] = result
    if kept != run.scoring.rubric_probes:
        run.choose(rubric_probes=kept)
