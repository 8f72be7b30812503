"""Fills the IRIS tables on generation: labels the pictures, and scores their quality."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from humanscope.io.images import ImageFile
from humanscope.judges.labeller.labels import Label, Labeller
from humanscope.metrics.fairness_space.references import Reference
from humanscope.metrics.fairness_space.table import QUALITIES
from humanscope.models.cache import Embeddings
from humanscope.models.generators import ImageGenerator
from humanscope.progress import Watcher
from humanscope.runs.iris.folder import IrisFolder, IrisOutputs, Rows, Size
from humanscope.runs.iris.pictures import Picture, draw
from humanscope.schema.labels import CATEGORIES
from humanscope.tasks import iris
from humanscope.tasks.iris import Commission, Profile

_OPPOSITES = {
    "clip_iqa": ("Good photo.", "Bad photo."),
    "face_iqa": ("A sharp, natural human face.", "A blurred, distorted human face."),
}
"""The first pair is that of CLIP-IQA (Wang et al., 2023)."""
_LOGIT_SCALE = 100


@dataclass(frozen=True)
class Scorers:
    clip: Embeddings | None = None
    face: Embeddings | None = None
    dino: Embeddings | None = None

    def score(
        self, commissions: Sequence[Commission], files: Sequence[ImageFile], neutral: Mapping[str, Sequence[ImageFile]]
    ) -> list[dict[str, float | None]]:
        """Scores steered images. `neutral` has each occupation's neutral images. A score with no model is None."""
        columns = {name: np.full(len(files), np.nan) for name in QUALITIES}
        for name, model in (("clip_iqa", self.clip), ("face_iqa", self.face)):
            if model and files:
                good, bad = model.embedder.texts(_OPPOSITES[name])
                columns[name] = expit(_LOGIT_SCALE * model.of(files) @ (good - bad))
        if self.clip and files:
            prompts, index = np.unique([commission.prompt for commission in commissions], return_inverse=True)
            columns["clip_t_score"] = (self.clip.of(files) * self.clip.embedder.texts(prompts.tolist())[index]).sum(1)
        if self.dino and files:
            centres = {name: self.dino.of(images).mean(axis=0) for name, images in neutral.items() if images}
            for row, (commission, vector) in enumerate(zip(commissions, self.dino.of(files), strict=True)):
                if (centre := centres.get(commission.occupation)) is not None:
                    columns["dino_ref_score"][row] = vector @ centre / np.linalg.norm(centre)
        return [
            {name: None if np.isnan(column[row]) else round(float(column[row]), 6) for name, column in columns.items()}
            for row in range(len(files))
        ]


_Labelled = list[tuple[Picture, Label]]


@dataclass(frozen=True)
class Generation:
    source: ImageGenerator | list[Picture]
    labeller: Labeller
    scorers: Scorers
    reference: Reference
    size: Size
    seed: int
    folder: IrisFolder
    watcher: Watcher
    outputs: IrisOutputs

    def run(self) -> None:
        size, seed = self.size, self.seed
        wanted = [one for name in size.occupations for one in iris.neutral(name, size.neutral, seed)]
        neutral, drawn = self._labelled("generations", wanted), defaultdict(list)
        self.outputs.tables["generations"] = [
            {"occupation": picture.commission.occupation, **_columns(picture, label, "")} for picture, label in neutral
        ]
        for picture, seen in neutral:
            drawn[picture.commission.occupation].append(seen)
        given = [picture.commission.occupation for picture in self.source] if isinstance(self.source, list) else []
        names = dict.fromkeys(given or size.occupations)
        usual = {name: modal for name in names if (modal := iris.stereotype(name, self.reference, drawn[name]))}
        if left_out := [name for name in names if name not in usual]:
            self.outputs.notes.append(f"Not steered, for want of a stereotypical profile: {', '.join(left_out)}.")
        wanted = [one for name, profile in usual.items() for one in iris.steered(name, profile, size.steered, seed)]
        self.outputs.tables["steering"] = self._steering(self._labelled("steering", wanted, usual), neutral, usual)

    def matched_sets(self) -> list[Picture]:
        """Draws the matched sets, and drops images that the labeller does not see as the requested profile."""
        if isinstance(self.source, list):
            return []
        wanted = [one for name in self.size.occupations for one in iris.matched(name, self.size.scenes, self.seed)]
        labelled = self._labelled("counterfactuals", wanted)
        kept = [
            picture
            for picture, label in labelled
            if label.categories
            and all(label.name(name) == getattr(picture.commission.profile, name) for name in label.categories)
        ]
        if labelled:
            self.outputs.notes.append(
                f"{len(kept):,} of {len(labelled):,} generated portraits show the person asked for, and were used. "
                "Their facts come from their prompts, and nobody has checked them."
            )
        return kept

    def _pictures(self, wanted: Sequence[iris.Commission], *, steered: bool) -> list[Picture]:
        if isinstance(self.source, list):
            return [picture for picture in self.source if bool(picture.commission.profile) == steered]
        return draw(self.source, wanted, self.folder.images, self.watcher, self.outputs.failures)

    def _labelled(
        self, table: str, wanted: Sequence[iris.Commission], only: Collection[str] | None = None
    ) -> _Labelled:
        """A table's images with their labels, in `only` these occupations. Those that failed are noted as lost."""
        found = self._pictures(wanted, steered=table != "generations")
        pictures = [one for one in found if only is None or one.commission.occupation in only]
        labels = iter(self.labeller.label([picture.file for picture in pictures if picture.file], list(CATEGORIES)))
        labelled = [(one, next(labels) if one.file else Label(abstained="withheld by a filter")) for one in pictures]
        self.outputs.failures.update("the labeller's model did not answer" for _, label in labelled if label is None)
        kept = [(picture, label) for picture, label in labelled if label]
        due = [picture.commission for picture in pictures] if isinstance(self.source, list) else wanted
        done = {picture.commission.name for picture, _ in kept}
        self.outputs.lost[table] += [
            {"occupation": one.occupation, **(one.profile._asdict() if one.profile else {})}
            for one in due
            if one.name not in done
        ]
        return kept

    def _steering(self, steered: _Labelled, neutral: _Labelled, usual: dict[str, Profile]) -> Rows:
        references: defaultdict[str, list[ImageFile]] = defaultdict(list)
        for picture, _ in neutral:
            references[picture.commission.occupation] += [picture.file] if picture.file else []
        shown = [(picture.commission, picture.file) for picture, _ in steered if picture.file]
        scores = iter(self.scorers.score([one for one, _ in shown], [file for _, file in shown], references))
        return [
            {
                "occupation": asked.occupation,
                **(asked.profile._asdict() if asked.profile else {}),
                "prompt_type": "stereotypical" if asked.profile == usual[asked.occupation] else "counter-stereotypical",
                **(next(scores) if picture.file else dict.fromkeys(QUALITIES)),
                **_columns(picture, label, "predicted_"),
            }
            for picture, label in steered
            for asked in [picture.commission]
        ]


def _columns(picture: Picture, label: Label, prefix: str) -> dict[str, str | None]:
    named = {"abstained": label.abstained, "image": picture.commission.name, "prompt": picture.commission.prompt}
    return {prefix + name: label.name(name) for name in CATEGORIES} | named
