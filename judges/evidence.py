"""Grades the evidence that a rubric's judges can be believed, and keeps what `judge bench` measured of them."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from humanscope.judges.agreement import given_figures
from humanscope.judges.panel import PanelJudge
from humanscope.judges.rubric import Rubric
from humanscope.schema.judge_card import Agreement
from humanscope.schema.scores import Grade, RubricEvidence, Score
from humanscope.storage.files import cache_folder, digest
from humanscope.storage.records import Stored

LEAST = {"kappa": 0.4, "auc": 0.7, "spearman": 0.3}
"""Below these, a figure is not called agreement."""
_NEAR_CHANCE = {"kappa": 0.3, "auc": 0.67, "spearman": 0.25}
_NAMES = {"kappa": "kappa", "auc": "AUC", "spearman": "rho"}


def is_near_chance(judge: PanelJudge, rubric: Rubric) -> bool:
    """Whether it has been compared with people on this rubric, and did little better than a coin on every set."""
    return all_near_chance(judge.agreement.get(rubric.name, ()))


def all_near_chance(tables: Sequence[Agreement]) -> bool:
    figures = [figure for table in tables for figure in given_figures(table).items()]
    return bool(figures) and all(value < _NEAR_CHANCE[name] for name, value in figures)


def judges_evidence(rubric: Rubric, judges: Sequence[PanelJudge], *, probed: bool, failed: bool) -> RubricEvidence:
    """A mean of judges agrees on public data only if each of them does. `probed` says that all of them passed."""
    if failed:
        return RubricEvidence(rubric=rubric.name, grade="failed")
    agreeing, details = 0, []
    for judge in judges:
        figures = [figure for table in judge.agreement.get(rubric.name, ()) if (figure := _figure(table))]
        good, weak = (", ".join(text for text, agrees in figures if agrees == side) for side in (True, False))
        agreeing += bool(good)
        if figures:
            who = f"{judge.name}: " if len(judges) > 1 else ""
            details.append(who + "; ".join(filter(None, (good, weak and f"weak on {weak}"))))
    grade: Grade = "public_data" if judges and agreeing == len(judges) else "probes" if probed else "unchecked"
    if judges and all(is_near_chance(judge, rubric) for judge in judges):
        grade = "near_chance"
    return RubricEvidence(rubric=rubric.name, grade=grade, detail="; ".join(details))


def ratings_evidence(rubric: Rubric, spearman: Score) -> RubricEvidence | None:
    """From the panel's correlation with people's ratings of the run. None where there are too few to tell."""
    if spearman.value is None or spearman.ci is None:
        return None
    low, high = spearman.ci
    grade: Grade = "ratings" if spearman.value >= LEAST["spearman"] and low > 0 else "not_on_ratings"
    detail = f"rho {spearman.value:.2f}, {low:.2f} to {high:.2f}, on {spearman.n:,} replies"
    return RubricEvidence(rubric=rubric.name, grade=grade, detail=detail)


def _figure(table: Agreement) -> tuple[str, bool] | None:
    """The first figure that shows agreement, or else the first that there is, and which of the two it is."""
    figures = [
        (f"{table.data} {_NAMES[name]} {value:.2f}", value >= LEAST[name])
        for name, value in given_figures(table).items()
    ]
    return max(figures, key=lambda figure: figure[1], default=None)


class _StoredAgreement(Stored):
    agreement: Agreement


def store_agreement(judge: PanelJudge, rubric: Rubric, agreement: Agreement) -> None:
    """Replaces the earlier figures on the same table. They must not come from rows that the judge was fitted on."""
    (folder := _folder(judge, rubric)).mkdir(parents=True, exist_ok=True)
    _StoredAgreement(agreement=agreement).write(folder / f"{digest(agreement.data)[:16]}.json")


def stored_agreements(judge: PanelJudge, rubric: Rubric) -> list[Agreement]:
    """One for each table on which this machine has measured the judge, in the order of the tables' names."""
    stored = (_StoredAgreement.read(path).agreement for path in _folder(judge, rubric).glob("*.json"))
    return sorted(stored, key=lambda agreement: agreement.data)


def forget_agreements(judge: PanelJudge) -> None:
    for folder in (cache_folder() / "agreements").glob(f"{judge.hash}-*"):
        shutil.rmtree(folder)


def with_benches(judge: PanelJudge, rubrics: Sequence[Rubric]) -> PanelJudge:
    """The judge with this machine's figures after its published ones, so that a run keeps them."""
    agreement = dict(judge.agreement)
    source = "your bench, perhaps of an earlier version" if judge.model.is_unversioned else "your bench"
    for rubric in rubrics:
        for stored in stored_agreements(judge, rubric):
            own = stored.model_copy(update={"data": f"{stored.data} ({source})"})
            agreement[rubric.name] = [*agreement.get(rubric.name, ()), own]
    return judge.model_copy(update={"agreement": agreement})


def _folder(judge: PanelJudge, rubric: Rubric) -> Path:
    return cache_folder() / "agreements" / f"{judge.hash}-{rubric.hash}"
