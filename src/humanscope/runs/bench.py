"""`judge bench`: has judges score a table of labelled replies, and holds their scores against the labels."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from humanscope.cards.judges import write_judge_card
from humanscope.dataset_scripts.source import PhotoReader
from humanscope.errors import IncompleteError, InputError, causes, resumable
from humanscope.formatting import plural
from humanscope.io.spreadsheets import write_sheet
from humanscope.io.table_formats import TableSource
from humanscope.io.tables import is_blank
from humanscope.judges.agreement import agreement_with_people, rater_agreement, with_verdict
from humanscope.judges.evidence import forget_agreements, store_agreement, stored_agreements
from humanscope.judges.judgments import Judgments, panel_mean
from humanscope.judges.load_panel import open_panel
from humanscope.judges.panel import Call, PanelJudge, Subject, calls_for
from humanscope.judges.rubric import RubricSource
from humanscope.judges.scorers import ClassifierScorer, ask_judges
from humanscope.progress import notify
from humanscope.runs.labelled_table import LabelledReply, Scale, read_labelled
from humanscope.schema.judge_card import Agreement, JudgeCard, JudgeResult, LabelledData
from humanscope.stats.intervals import Floats
from humanscope.storage.files import cache_folder, digest, locked

_JOURNAL = "judgments.jsonl"
_NOT_ASKED = "not asked, since --max-calls was reached"
_MOST_FAILED = 0.05
"""With a larger share of failed rows, the figures are not kept for runs to quote."""


@dataclass(frozen=True)
class BenchOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    label_scale: Scale | None = None
    limit: int | None = None
    max_calls: int | None = None
    seed: int = 0
    out: Path | None = None

    def __post_init__(self) -> None:
        for name, least in (("limit", 1), ("max_calls", 0), ("seed", 0)):
            if (value := getattr(self, name)) is not None and value < least:
                raise InputError(f"{name} must be {least} or more, not {value}.")


@dataclass(frozen=True)
class BenchResult:
    card: JudgeCard
    card_file: Path

    def require_complete(self) -> None:
        if count := self.card.panel.n_failed:
            failures = Counter({why: n for why, n in self.card.panel.failed.items() if why != _NOT_ASKED})
            raise IncompleteError(
                f"{count:,} of {self.card.data.n:,} rows lack a judgment, and are in no figure of {self.card_file}."
                f"{causes(failures)} Repeat the command to ask for those only."
            )


@dataclass(frozen=True)
class _Scores:
    fractions: Floats
    failed: dict[int, str]
    unscored: dict[int, str]
    """Both give the reason, by position, why a row has no score."""


class Bench:
    """A labelled table and the panel to measure on it. Nothing is asked or written before `measure`."""

    def __init__(self, table: TableSource, rubric: RubricSource, judges: Sequence[Any], options: BenchOptions) -> None:
        if not judges:
            raise InputError("name a judge to measure.")
        panel, self._scorers = open_panel(judges, [rubric])
        (self._rubric,), self._options = panel.rubrics, options
        self._judges = [judge for judge in panel.judges if judge.can_use(self._rubric)]
        self._left_out = [judge.name for judge in panel.judges if judge not in self._judges]
        if not self._judges:
            need = ", which needs the image" if self._rubric.image == "required" else ""
            raise InputError(f"no judge of this panel can score the rubric {self._rubric.name}{need}.")
        self._panel = panel.model_copy(update={"decomposed": False})
        whole = read_labelled(table, self._rubric, options.columns, options.label_scale)
        self._table, self._source = whole.sample(options.limit, options.seed), table
        self._is_sample = len(self._table.replies) < len(whole.replies)
        self._photos, self._image_cells = PhotoReader(table.parent), dict[str, object]()
        self._subjects = list(map(self._subject, self._table.replies))

    def waiting_calls(self) -> list[Call]:
        return [
            call
            for judge in self._judges
            for call in Judgments(self._journal(judge), renewing=True).unjudged(self._calls(judge))
        ][: self._options.max_calls]

    def measure(self) -> BenchResult:
        """Makes the calls that have no judgment yet, and writes the card."""
        out, (low, high) = self._options.out, self._table.scale
        kind = f"{low:g} (no) and {high:g} (yes)" if self._table.binary else f"from {low:g} to {high:g}"
        notify(f"{self._table.name}: {plural(len(self._subjects), 'row')}, with labels {kind}.")
        with locked(out / _JOURNAL, "a judge's bench") if out else nullcontext():
            scores = self._ask()
            if len(scores) > 1:
                notify(f"Resampling the agreement of {len(scores)} judges.")
            panel = _together(scores)
            card = self._card(scores, panel)
            name = digest([[self._journal(judge).parent.name for judge in self._judges], self._table.name])[:16]
            (folder := out or cache_folder() / "bench" / "cards" / name).mkdir(parents=True, exist_ok=True)
            self._write_scores(folder / "scores.csv", scores, panel)
            card_file = write_judge_card(card, folder)
        for judge in self._judges:
            if judge.name not in card.fitted_on:
                self._keep(judge, card.judges[judge.name])
        return BenchResult(card, card_file)

    def _subject(self, labelled: LabelledReply) -> Subject:
        item, cell = labelled.item, labelled.row.cells.get("image")
        if self._rubric.image != "never" and any(judge.sees_images for judge in self._judges):
            with labelled.row.located():
                if not is_blank(cell):
                    item = replace(item, image_sha256=self._photos.read(cell).sha256)
                    self._image_cells[item.image_sha256] = cell
                elif self._rubric.image == "required":
                    raise InputError(f"the rubric {self._rubric.name} needs an image, and this row has none.")
        name = digest([item.id, item.language, item.answers, item.question, item.image_sha256, labelled.reply])[:16]
        reference = " / ".join(dict.fromkeys(item.answers))
        return Subject(name, item.image_sha256, item.question, labelled.reply, reference, item)

    def _images(self, hashes: Collection[str]) -> Iterator[tuple[str, bytes]]:
        return ((name, self._photos.read(self._image_cells[name]).data) for name in hashes)

    def _calls(self, judge: PanelJudge) -> list[Call]:
        alone = self._panel.model_copy(update={"judges": [judge]})
        return list(calls_for(alone, ((subject, self._rubric) for subject in self._subjects)))

    def _journal(self, judge: PanelJudge) -> Path:
        """The cache has one for each judge, so that adding a judge to a panel asks none of the others again."""
        if self._options.out:
            return self._options.out / _JOURNAL
        name = digest([judge.hash, self._rubric.hash, self._source.stem])[:16]
        return cache_folder() / "bench" / "judgments" / name / _JOURNAL

    def _ask(self) -> dict[str, _Scores]:
        scores, allowed = {}, self._options.max_calls
        for judge in self._judges:
            path, calls = self._journal(judge), self._calls(judge)
            lock = nullcontext() if self._options.out else locked(path, "a judge's bench")
            with lock, resumable(f"The judgments so far are in {path.parent}"):
                path.touch()
                waiting = len((judgments := Judgments(path, renewing=True)).unjudged(calls)[:allowed])
                kept = sum(judgments.get(call) is not None for call in calls)
                reused = f"; {kept:,} are already in {path}" if kept else ""
                notify(f"{judge.name}: {plural(waiting, 'call')} to make{reused}.")
                ask_judges(calls, {judge.name: self._scorers[judge.name]}, self._images, judgments, max_calls=allowed)
                scores[judge.name] = self._scores(calls, judgments)
                if judgments.finish(calls):
                    forget_agreements(judge)
            allowed = None if allowed is None else allowed - waiting
        return scores

    def _scores(self, calls: Sequence[Call], judgments: Judgments) -> _Scores:
        """A row's score is the mean of the repeats that gave one, as in a run."""
        scores = _Scores(np.full(len(self._subjects), np.nan), {}, {})
        repeats = len(calls) // len(self._subjects)
        for row in range(len(self._subjects)):
            asked = calls[row * repeats : (row + 1) * repeats]
            stored = [judgment for call in asked if (judgment := judgments.get(call))]
            if given := [judgment.score for judgment in stored if judgment.score is not None]:
                scores.fractions[row] = self._rubric.fraction(sum(given) / len(given))
            elif stored:
                scores.unscored[row] = stored[0].reason or ""
            else:
                scores.failed[row] = judgments.failures.get(asked[0].key, _NOT_ASKED)
        return scores

    def _card(self, scores: Mapping[str, _Scores], panel: _Scores) -> JudgeCard:
        table, replies, seed = self._table, self._table.replies, self._options.seed
        results = {judge.name: self._result(scores[judge.name], judge) for judge in self._judges}
        data = LabelledData(
            name=table.name,
            n=len(replies),
            n_unlabelled=table.n_unlabelled,
            binary=table.binary,
            label_scale=table.scale,
            weighted=len({reply.weight for reply in replies}) > 1,
        )
        groups, weights = [reply.item.image_id for reply in replies], [reply.weight for reply in replies]
        card = JudgeCard(
            fitted_on={judge.name: sets for judge in self._judges if (sets := self._fitted_on(judge))},
            cautions=list(self._cautions()),
            rubric=self._rubric.label,
            data=data,
            seed=seed,
            panel=self._result(panel) if len(results) > 1 else next(iter(results.values())),
            judges=results,
            people=rater_agreement(
                [reply.raters for reply in replies], groups, weights, binary=table.binary, seed=seed
            ),
        )
        return with_verdict(card)

    def _result(self, scores: _Scores, judge: PanelJudge | None = None) -> JudgeResult:
        replies = self._table.replies
        figures = agreement_with_people(
            scores.fractions,
            [reply.label for reply in replies],
            [reply.item.image_id for reply in replies],
            weights=[reply.weight for reply in replies],
            lengths=[len(reply.reply) for reply in replies],
            languages=[reply.item.language for reply in replies],
            systems=[reply.system for reply in replies],
            binary=self._table.binary,
            seed=self._options.seed,
        )
        return JudgeResult(
            **dict(figures),
            n_failed=len(scores.failed),
            failed=dict(Counter(scores.failed.values()).most_common()),
            n_unscored=len(scores.unscored),
            unscored=dict(Counter(scores.unscored.values()).most_common()),
            hash=judge.hash if judge else None,
            published=judge.agreement.get(self._rubric.name, []) if judge else [],
        )

    def _fitted_on(self, judge: PanelJudge) -> list[str]:
        if not isinstance(scorer := self._scorers[judge.name], ClassifierScorer):
            return []
        return list(scorer.classifier.fitted_on(self._rubric, [reply.reply for reply in self._table.replies]))

    def _cautions(self) -> Iterator[str]:
        rubric, replies = self._rubric, self._table.replies
        for name in self._left_out:
            yield f"{name} cannot score the rubric {rubric.name}, and is left out."
        bare = sum(not subject.reference and not subject.image for subject in self._subjects)
        if rubric.reference and bare:
            yield f"The rubric {rubric.name} holds a reply against a reference, and {bare:,} of the rows have none."
        if rubric.scale[0] == 1 and self._table.scale == (0, 1) and all(reply.label == 1 for reply in replies):
            yield "Every label is 1, which was read as yes. If it is the bottom of the scale, give --label-scale."

    def _write_scores(self, path: Path, scores: Mapping[str, _Scores], panel: _Scores) -> None:
        table = np.column_stack([column.fractions for column in (panel, *scores.values())]).round(6).tolist()
        rows = (
            (reply.item.id, reply.item.image_id, reply.label, *("" if np.isnan(value) else value for value in values))
            for reply, values in zip(self._table.replies, table, strict=True)
        )
        write_sheet(path, ("id", "group", "label", "panel", *(f"judge_{name}" for name in scores)), rows)

    def _keep(self, judge: PanelJudge, result: JudgeResult) -> None:
        """Figures from a sample never replace those from more of the same table."""
        earlier = [kept.n for kept in stored_agreements(judge, self._rubric) if kept.data == self._table.name]
        outdone = self._is_sample and max(earlier, default=0) > result.n
        if result.n and result.n_failed <= _MOST_FAILED * len(self._subjects) and not outdone:
            languages = [name for name, figures in result.by_language.items() if figures.n]
            figures = result.model_dump(include={"n", "kappa", "auc", "spearman"})
            store_agreement(judge, self._rubric, Agreement(data=self._table.name, languages=languages, **figures))


def _together(scores: Mapping[str, _Scores]) -> _Scores:
    """As in a run: the mean of the judges, which needs each of them that gave any score."""
    used = {name: own for name, own in scores.items() if not np.isnan(own.fractions).all()} or scores
    fractions = panel_mean([own.fractions for own in used.values()], 0)
    failed = {
        row: why if why == _NOT_ASKED else f"{name}: {why}"
        for name, own in scores.items()
        for row, why in own.failed.items()
    }
    unscored = {row: f"{name}: {why}" for name, own in used.items() for row, why in own.unscored.items()}
    return _Scores(fractions, failed, {row: why for row, why in unscored.items() if row not in failed})
