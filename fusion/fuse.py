"""What `fuse` does, from tables to its folder. The command line and the Python API both call this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from humanscope.errors import InputError
from humanscope.fusion.combiners import Combiner, HumanScores, PanelScores
from humanscope.fusion.cross_validation import COMBINERS, DEFAULT_COMBINER
from humanscope.fusion.study import Progress, Study, study
from humanscope.fusion.tables import join_humans, read_judges
from humanscope.io.table_formats import TableSource
from humanscope.io.tables import column_name
from humanscope.progress import Notify
from humanscope.storage.files import digest, write_json
from humanscope.storage.records import Stored

_DECLARATION_FILE, _RESULT_FILE = "declaration.json", "fusion.json"


class Declaration(Stored):
    """The analysis, fixed before any label is read. Publishing its hash shows that it came first."""

    declared: str
    judges: list[str]
    combiner: str
    seed: int
    scores_fingerprint: str
    hash: str

    @classmethod
    def of(cls, panel: PanelScores, combiner: str, seed: int) -> Self:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        blank = cls(
            declared=now,
            judges=panel.judges,
            combiner=combiner,
            seed=seed,
            scores_fingerprint=panel.fingerprint,
            hash="",
        )
        return blank.model_copy(update={"hash": blank._content_hash()})

    def panel(self, scores: PanelScores) -> PanelScores:
        if self.hash != self._content_hash():
            raise InputError("the declaration was edited after it was made: its hash no longer fits.")
        if (declared := scores.of_judges(self.judges)).fingerprint != self.scores_fingerprint:
            raise InputError("the judges' scores are not those that were declared.")
        return declared

    def _content_hash(self) -> str:
        return digest(self.model_dump(exclude={"hash"}))


@dataclass(frozen=True)
class FusionOptions:
    panel: Sequence[str] | None = None
    combiner: str | None = None
    seed: int | None = None
    dimensions: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.combiner not in (None, *COMBINERS):
            raise InputError(f"--combiner is one of {', '.join(COMBINERS)}, not {self.combiner!r}.")

    def chosen(self, scores: PanelScores) -> tuple[PanelScores, str, int]:
        return scores.of_judges(self.panel) if self.panel else scores, self.combiner or DEFAULT_COMBINER, self.seed or 0


def check_declaring(*, declare: bool, has_humans: bool) -> None:
    if declare == has_humans:
        raise InputError("give --humans, or --declare without it: a panel is declared before its labels are read.")


def declare_panel(judges: TableSource, out: Path, options: FusionOptions) -> Declaration:
    scores = read_judges(judges)
    if (out / _DECLARATION_FILE).exists() or (out / _RESULT_FILE).exists():
        raise _taken(out)
    declaration = Declaration.of(*options.chosen(scores))
    out.mkdir(parents=True, exist_ok=True)
    declaration.write(out / _DECLARATION_FILE)
    return declaration


def fuse_panel(
    judges: TableSource,
    humans: TableSource,
    items: TableSource | None,
    out: Path,
    options: FusionOptions,
    notify: Notify,
    progress: Progress,
    announce: Notify = lambda conclusion: None,
) -> dict[str, Any]:
    """Writes fusion.json and combiner.json, and gives the content of the first.

    `announce` gets the conclusion as soon as it is known, before the controls are fitted.
    """
    scores = read_judges(judges)
    declared = Declaration.read(out / _DECLARATION_FILE) if (out / _DECLARATION_FILE).exists() else None
    if declared and (options.panel or options.combiner or options.seed is not None):
        raise _taken(out)
    scores, combiner, seed = (
        (declared.panel(scores), declared.combiner, declared.seed) if declared else options.chosen(scores)
    )
    scores, ratings, unjudged = join_humans(scores, humans, items)
    if unjudged:
        notify(f"{unjudged:,} rated items have no judge's score, and are left out.")
    if not items:
        notify(
            "Without --items, each item is its own group. If items share an image or a prompt, scores will be too high."
        )
    pairs = {column_name(ours): column_name(theirs) for ours, theirs in options.dimensions.items()}
    result = study(
        scores, ratings, combiner=combiner, seed=seed, dimensions=pairs, progress=progress, announce=announce
    )
    report = result.report | {"declaration": declared.hash if declared else None}
    out.mkdir(parents=True, exist_ok=True)
    write_json(out / _RESULT_FILE, report)
    _combiner(result, scores, ratings).write(out / "combiner.json")
    return report


def _taken(out: Path) -> InputError:
    return InputError(f"{out} already holds a declared or finished analysis. Choose a new --out for another.")


def _combiner(result: Study, panel: PanelScores, humans: HumanScores) -> Combiner:
    return Combiner(
        rubric=panel.rubric,
        rubric_hash=panel.rubric_hash,
        judges={judge: panel.judge_hashes.get(judge) for judge in panel.judges},
        data_fingerprint=digest([panel.fingerprint, humans.means().tolist(), list(humans.groups)])[:32],
        beats_best_single=result.report["fusion_beats_best_single"],
        columns=panel.columns,
        fitted=result.fitted,
        out_of_fold=dict(zip(panel.items, result.out_of_fold.tolist(), strict=True)),
    )
