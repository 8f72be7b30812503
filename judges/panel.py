"""A panel: its judges, its rubrics, and how often each question is asked."""

import re

from humanscope.fusion.combiners import OVERALL
from humanscope.judges.rubric import Rubric
from humanscope.models.providers import bare_name
from humanscope.schema.item import Item
from humanscope.schema.judge_card import Agreement
from humanscope.schema.manifest import CLASSIFIER, ModelInfo
from humanscope.storage.files import digest
from humanscope.storage.records import Record

# Fine-tunes carry their base's name, so the first match wins: llava-llama is a LLaVA.
_FAMILIES = {
    "smol": "smol",
    "llava": "llava",
    "internvl": "internvl",
    "deepseek": "deepseek",
    "openai": r"gpt|\bo[134]\b",
    "anthropic": "claude",
    "google": "gemini|gemma",
    "qwen": "qwen",
    "llama": "llama",
    "mistral": "[mp]i[sx]tral",
    "phi": r"\bphi",
    "t5": r"\bm?t5",
}


class PanelJudge(Record):
    name: str
    family: str
    model: ModelInfo
    sees_images: bool
    max_new_tokens: int
    rubrics: list[str] | None = None
    """The only rubrics that it can score, where it says so."""
    agreement: dict[str, list[Agreement]] = {}
    """By rubric: the figures that it publishes."""

    @property
    def is_classifier(self) -> bool:
        return self.model.backend == CLASSIFIER

    @property
    def hash(self) -> str:
        return digest([self.model.identity, self.sees_images, self.max_new_tokens])[:16]

    def can_use(self, rubric: Rubric) -> bool:
        """A classifier lists its rubrics, and may read the reference caption in place of the image."""
        listed = self.rubrics is None or rubric.name in self.rubrics
        return listed and (self.sees_images or self.is_classifier or rubric.image != "required")


class Panel(Record):
    judges: list[PanelJudge]
    rubrics: list[Rubric]
    decomposed: bool = False
    repeats: int = 1
    holistic_repeats: int = 1
    probe: bool = False
    """Probe its judges before they first judge."""
    declared_by: dict[str, list[str]] = {}
    """By rubric: the tasks that ask for it, beyond those that it names itself."""

    def covers(self, rubric: Rubric, item: Item) -> bool:
        return item.task in rubric.tasks or item.task in self.declared_by.get(rubric.name, ())

    def questions(self, judge: PanelJudge, rubric: Rubric) -> list[tuple[str, int]]:
        """Each dimension and repeat. A local judge's expected score is exact, so repeating it would add nothing."""
        if not judge.can_use(rubric):
            return []
        counts = {OVERALL: self.holistic_repeats} | dict.fromkeys(
            rubric.dimensions if self.decomposed and not judge.is_classifier else (), self.repeats
        )
        return [
            (name, repeat)
            for name, count in counts.items()
            for repeat in range(1 if judge.model.is_deterministic else count)
        ]


def family_of(model: str) -> str:
    name = bare_name(model).lower()
    return next((family for family, pattern in _FAMILIES.items() if re.search(pattern, name)), name)
