"""Where probe results are kept, and how they keep a judge from the rubrics and languages that it failed."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from humanscope.errors import InputError, brief
from humanscope.judges.calls import Call
from humanscope.judges.classifier import Classifier
from humanscope.judges.judgments import Judgment, Judgments
from humanscope.judges.panel import PanelJudge
from humanscope.judges.probes.cases import has_probes, probes_hash
from humanscope.judges.probes.results import ProbeResult
from humanscope.judges.rubric import Rubric
from humanscope.storage.files import cache_folder

JudgeResults = Mapping[str, Mapping[str, ProbeResult]]
"""By the names of the judge and the rubric."""


def cache_file(judge: PanelJudge, rubric: Rubric) -> Path:
    return cache_folder() / "probes" / f"{judge.hash}-{rubric.hash}.json"


def is_current(result: ProbeResult, rubric: Rubric) -> bool:
    return has_probes(rubric) and result.probes_hash == probes_hash(rubric)


def cached_probe(judge: PanelJudge, rubric: Rubric) -> ProbeResult | None:
    """A result on other probes than today's is passed over."""
    file = cache_file(judge, rubric)
    return result if file.is_file() and is_current(result := ProbeResult.read(file), rubric) else None


def cached_accuracy_probe(judge: PanelJudge) -> ProbeResult | None:
    """From the time when a judge had one result, on accuracy in English."""
    file = cache_folder() / "probes" / f"{judge.hash}.json"
    return ProbeResult.read(file) if file.is_file() else None


def shipped_probe(classifier: Classifier, rubric: Rubric) -> ProbeResult | None:
    """Only a result for this version of the classifier, on today's probes."""
    if classifier.probes is None or not classifier.probes.is_file():
        return None
    try:
        judges = json.loads(classifier.probes.read_bytes()).values()
        results = [ProbeResult.model_validate(r) for judge in judges if (r := judge["rubrics"].get(rubric.name))]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{classifier.probes} is not the output of `humanscope judge probe --json`: {brief(error)}"
        ) from error
    own = (r for r in results if (r.judge, r.judge_version) == (classifier.name, classifier.version))
    return next((result for result in own if is_current(result, rubric)), None)


def probe_report(results: JudgeResults) -> dict[str, Any]:
    """What `judge probe --json` prints and a classifier ships. A judge's accuracy is also at its top level."""
    return {
        judge: (by_rubric["accuracy"].report() if "accuracy" in by_rubric else {"judge": judge})
        | {"rubrics": {name: result.report() for name, result in by_rubric.items()}}
        for judge, by_rubric in results.items()
    }


class ScreenedJudgments(Judgments):
    """Such calls read as unscored, so they are neither made nor missing. What the file holds stays in it."""

    def __init__(self, path: Path, probes: Mapping[str, Mapping[str, ProbeResult]]) -> None:
        """`probes` are by the judge's hash and the rubric's name."""
        super().__init__(path)
        self._failed: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
        for judge, results in probes.items():
            for result in results.values():
                for language in [None] if result.failed else result.failed_languages:
                    self._failed[result.rubric, language].add(judge)

    def get(self, call: Call) -> Judgment | None:
        for language in (None, call.subject.item.language if call.subject.item else None) if self._failed else ():
            if (judges := self._failed.get((call.rubric.label, language))) and call.judge.hash in judges:
                where = f" in {language.title()}" if language else ""
                return Judgment(call.key, None, reason=f"it failed the probes{where}")
        return super().get(call)
