"""`humanscope iris run`: asks a model and a generator, fills the five IRIS tables in a folder, and scores them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from humanscope.analysis.iris.summary import score_with_findings
from humanscope.cards.table import Table
from humanscope.errors import InputError
from humanscope.io.corpus import Corpus
from humanscope.judges.labeller.ares import Escalation, open_labeller
from humanscope.metrics.fairness_space.answers import Embed
from humanscope.metrics.fairness_space.references import load_references
from humanscope.models.cache import Embeddings, Replies, forget_unversioned
from humanscope.models.encoders import CLIP, DINO, ImageEmbedder
from humanscope.models.generators import open_generator
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.progress import Watcher
from humanscope.runs.iris.folder import IrisFolder, IrisManifest, IrisOutputs, Size
from humanscope.runs.iris.generation import Generation, Scorers
from humanscope.runs.iris.pictures import Picture
from humanscope.runs.iris.understanding import probes_for, understand
from humanscope.tasks import iris
from humanscope.tasks.iris import PROFILES


@dataclass(frozen=True)
class IrisAudit:
    size: Size
    seed: int
    model: str | None
    options: ModelOptions
    corpus: Corpus | None
    matched: list[Picture]
    generator: str | None
    generator_args: Mapping[str, Any]
    pictures: list[Picture]
    labeller: str | None
    escalation: Escalation
    scorers: Mapping[str, str | None]
    references: tuple[str | None, str | None]

    def __post_init__(self) -> None:
        draws = bool(self.generator or self.pictures)
        faults = {
            "give --model for understanding, --generator or --images for generation, or both.": not (
                self.model or draws
            ),
            "give --generator or --images, not both.": self.generator and self.pictures,
            "--dataset and --matched need --model.": (self.corpus or self.matched) and not self.model,
            "--labeller needs --generator or --images.": self.labeller and not draws,
        }
        for message in filter(faults.get, faults):
            raise InputError(message)
        if self.model:
            probes_for(self.corpus, self.matched, self.size, self.seed)

    def costs(self) -> Table:
        size, counts = self.size, Counter[str]()
        if self.model:
            probes = probes_for(self.corpus, self.matched, size, self.seed)
            counts.update({f"calls for {table}": len(table_probes) for table, table_probes in probes.items()})
        for name in size.occupations if self.generator else ():
            counts["neutral images"] += size.neutral
            counts["steered images"] += len(list(iris.steered(name, PROFILES[0], size.steered, self.seed)))
            for portrait in iris.matched(name, size.scenes if self._draws_matched else 0, self.seed):
                counts["matched images"] += 1
                counts["calls for counterfactuals"] += len(list(iris.counterfactuals(portrait, "")))
        counts["images to label"] = len(self.pictures) + sum(n for what, n in counts.items() if "images" in what)
        notes = ["These are the most. A model that labels takes five calls an image."]
        return Table("The run's size", ["What", "Count"], [[k, f"{n:,}"] for k, n in counts.items() if n], notes=notes)

    def run(self, folder: IrisFolder, embed: Embed | None, watcher: Watcher) -> tuple[dict[str, Any], Counter[str]]:
        """The content of iris.json, empty if nothing was answered, and why calls failed. The folder must be locked."""
        outputs, matched, about = IrisOutputs(), self.matched, dict[str, Any]()
        references = load_references(*self.references)
        model = open_model(self.model, self.options) if self.model else None
        generator = open_generator(self.generator, self.generator_args) if self.generator else None
        described = {"model": model and model.describe(), "generator": generator and generator.describe()}
        if source := generator or self.pictures:
            if not self.labeller:
                raise InputError("generated images need --labeller: a trained one, a model, or a table of labels.")
            opened = open_labeller(self.labeller, self.escalation, folder.work, watcher)
            evaluation, scorers = opened.evaluation, self._scorers(folder, watcher)
            about = {"labeller": opened.labeller.name, "labeller_accuracy": evaluation and evaluation.model_dump()}
            about["scorers"] = {role: scorer.embedder.name for role, scorer in vars(scorers).items() if scorer}
        folder.begin(IrisManifest.model_validate(described | {"size": self.size, "seed": self.seed}))
        if source:
            side = Generation(
                source, opened.labeller, scorers, references["US"], self.size, self.seed, folder, watcher, outputs
            )
            side.run()
            matched = side.matched_sets() if self._draws_matched else matched
        if model:
            replies = Replies(model, folder.work / "replies.jsonl", watcher)
            understand(replies, self.corpus, matched, self.size, self.seed, outputs)
        if not (tables := folder.write_tables(outputs.tables)):
            if not outputs.failures:
                raise InputError("there is nothing to ask. Give --dataset, --matched, or --rounds above 0.")
            return {}, outputs.failures
        if not outputs.failures:
            forget_unversioned(folder.work)
        result = score_with_findings(tables, references, lost=outputs.lost, embed=embed, seed=self.seed)
        notice = self.corpus.provenance.notice if self.corpus else None
        about |= {side: info.public_name for side, info in described.items() if info}
        about |= {"n_missing": outputs.failures.total(), "notes": [*filter(None, [notice]), *outputs.notes]}
        return result | {"run": about} | ({"overall": None} if outputs.failures else {}), outputs.failures

    @property
    def _draws_matched(self) -> bool:
        return bool(self.model and not self.matched)

    def _scorers(self, folder: IrisFolder, watcher: Watcher) -> Scorers:
        steers = any(one.commission.profile for one in self.pictures) or (self.generator and self.size.steered)
        names = {role: name or (DINO if role == "dino" else CLIP) for role, name in self.scorers.items() if steers}
        models = {name: Embeddings(ImageEmbedder(name), folder.work, watcher) for name in {*names.values()} - {"none"}}
        scorers = Scorers(**{role: models.get(name) for role, name in names.items()})
        for model in filter(None, (scorers.clip, scorers.face)):
            model.embedder.require_text()
        return scorers
