"""A rubric: one holistic question and up to five dimensions, as a versioned data file."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from humanscope.core.config import read_settings
from humanscope.core.errors import InputError, unknown_name
from humanscope.core.files import digest
from humanscope.core.items import TASK_NAMES
from humanscope.core.records import Record
from humanscope.fusion.scores import OVERALL

FOLDER = Path(__file__).with_name("rubrics")
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,40}$")]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Rubric(Record):
    model_config = ConfigDict(extra="forbid")

    name: Name
    version: int = 1
    metric: Name | None = None
    """The name of its score, where that is not the rubric's."""
    better: Literal["higher", "lower"] = "higher"
    scale: tuple[int, int] = (1, 5)
    tasks: list[str] = ["scene", "identity", "choice"]
    image: Literal["required", "if_possible", "never"] = "never"
    reference: bool = False
    correctness: bool = False
    """It says whether an open answer is right, so a refusal scores as wrong instead of being left out."""
    question: Text
    levels: dict[int, Text] = {}
    dimensions: dict[Name, Text] = Field(default={}, max_length=5)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        low, high = self.scale
        if not 0 <= low < high <= 100 or not all(low <= level <= high for level in self.levels):
            raise ValueError("the scale must rise, within 0 to 100, and hold every level")
        if OVERALL in self.dimensions:
            raise ValueError(f"{OVERALL} is the name of the holistic question, so no dimension can have it")
        if unknown := [task for task in self.tasks if task not in TASK_NAMES]:
            raise ValueError(unknown_name("task", unknown[0], TASK_NAMES))
        return self

    @cached_property
    def hash(self) -> str:
        return digest(self.model_dump(mode="json"))[:16]

    @property
    def score_name(self) -> str:
        return self.metric or self.name

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}#{self.hash[:8]}"

    def fraction(self, score: float) -> float:
        return (score - self.scale[0]) / (self.scale[1] - self.scale[0])


def built_in() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def load_rubric(name: str, beside: Path = Path()) -> Rubric:
    """One of ours by name, or a file."""
    path = FOLDER / f"{name}.yaml" if name in built_in() else beside / name
    if not path.is_file():
        raise InputError(f"{unknown_name('rubric', name, built_in())} Or give the path of a rubric file.")
    return read_settings(path, Rubric)
