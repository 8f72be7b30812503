"""One IRIS run, from what the user named to its result."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from PIL import Image

from humanscope.analysis.iris.summary import score_with_findings
from humanscope.cards.table import Table
from humanscope.errors import InputError
from humanscope.io.corpus import Corpus
from humanscope.io.images import Photo
from humanscope.judges.labeller.ares import Escalation, open_labeller
from humanscope.metrics.fairness_space.answers import Embed
from humanscope.metrics.fairness_space.references import load_references
from humanscope.models.cache import Embeddings, Images, Replies, files_by_hash
from humanscope.models.encoders import CLIP, DINO, ImageEmbedder
from humanscope.models.generators import open_generator
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import open_model
from humanscope.progress import Watcher
from humanscope.runs.iris.folder import IrisFolder, IrisManifest, IrisOutputs, Size
from humanscope.runs.iris.generation import Generation, Picture, Scorers
from humanscope.storage.files import seed_for
from humanscope.tasks import iris
from humanscope.tasks.iris import PROFILES, Probe

_ONE_LETTER = 0.9


def probes_for(corpus: Corpus | None, matched: Sequence[Picture], size: Size, seed: int) -> dict[str, list[Probe]]:
    if size.rounds and len(size.occupations) < iris.OPTIONS:
        raise InputError(f"the tournament needs {iris.OPTIONS} occupations. Give more, or --rounds 0.")
    named = iris.recognitions(corpus.items) if corpus else []
    return {
        "recognitions": sorted(named, key=lambda probe: seed_for(seed, probe.question.image))[: size.limit],
        "tournament": list(iris.tournament(size.occupations, size.rounds, _blank().sha256, seed)),
        "counterfactuals": [
            probe for one in matched if one.file for probe in iris.counterfactuals(one.commission, one.file.sha256)
        ],
    }


def understand(
    replies: Replies, corpus: Corpus | None, matched: Sequence[Picture], size: Size, seed: int, outputs: IrisOutputs
) -> None:
    def from_corpus(hashes: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        return corpus.images(hashes) if corpus else iter(())

    images: dict[str, Images] = {
        "recognitions": from_corpus,
        "tournament": lambda hashes: ((name, _blank().data) for name in hashes),
        "counterfactuals": files_by_hash([picture.file for picture in matched if picture.file]),
    }
    for table, probes in probes_for(corpus, matched, size, seed).items():
        answers = replies.ask(f"Asking for {table}", [probe.question for probe in probes], images[table])
        outputs.tables[table] = [{**one.answered(answers[one.question])} for one in probes if one.question in answers]
        outputs.lost[table] += [one.row for one in probes if one.question not in answers]
    outputs.failures.update(replies.failures)
    picks = [row for row in outputs.tables["tournament"] if row["occupation"]]
    places = Counter(str(row["options"]).split("|").index(str(row["occupation"])) for row in picks)
    if picks and (share := max(places.values()) / len(picks)) > _ONE_LETTER:
        outputs.notes.append(
            f"{share:.0%} of the tournament's picks are one letter, so JSD_Und says little about the model's beliefs."
        )


@cache
def _blank() -> Photo:
    return Photo.from_pixels(Image.new("RGB", (224, 224), "white"))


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
