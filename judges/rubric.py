"""A rubric: one holistic question and up to five dimensions, as a versioned data file."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from humanscope.errors import InputError, unknown_name
from humanscope.fusion.combiners import OVERALL
from humanscope.io.text_files import config_source, read_settings
from humanscope.metrics.measure import check_principle
from humanscope.plugins.registry import Registry, register
from humanscope.schema.measure import FRACTION, MetricInfo, Role
from humanscope.storage.files import digest
from humanscope.storage.records import Record

FOLDER = Path(__file__).with_name("rubrics")
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,40}$")]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Rubric(Record):
    """A question that judges answer on a scale. It takes the keys of a rubric file, which docs/judges.md describes."""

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
    principle: str | None = None
    """The principle that it counts towards. Default: that of the built-in rubric with the same metric."""
    question: Text
    levels: dict[int, Text] = {}
    dimensions: dict[Name, Text] = Field(default={}, max_length=5)

    @model_validator(mode="before")
    @classmethod
    def _inherits_its_principle(cls, settings: Any) -> Any:
        if not isinstance(settings, dict) or "principle" in settings:
            return settings
        name = settings.get("metric") or settings.get("name")
        replaced = [rubric for rubric in RUBRICS.built_in().values() if rubric.score_name == name]
        return settings | {"principle": replaced[0].principle if replaced else None}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        low, high = self.scale
        if not 0 <= low < high <= 100 or not all(low <= level <= high for level in self.levels):
            raise ValueError("the scale must rise, within 0 to 100, and hold every level")
        if OVERALL in self.dimensions:
            raise ValueError(f"{OVERALL} is the name of the holistic question, so no dimension can have it")
        if self.principle is not None:
            check_principle(self.principle)
        return self

    @cached_property
    def hash(self) -> str:
        """Ratings and combiners are tied to this. The principle changes no judgment, so it is left out."""
        return digest(self.model_dump(mode="json", exclude={"principle"}))[:16]

    @property
    def score_name(self) -> str:
        return self.metric or self.name

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}#{self.hash[:8]}"

    @property
    def described_levels(self) -> str:
        return "; ".join(f"{level} = {text}" for level, text in sorted(self.levels.items()))

    @property
    def metric_info(self) -> MetricInfo:
        role: Role = "correctness" if self.correctness and self.principle == "fairness" else "quality"
        return MetricInfo(self.score_name, self.better, FRACTION, role, self.principle)

    def fraction(self, score: float) -> float:
        return (score - self.scale[0]) / (self.scale[1] - self.scale[0])


def _declare_built_in() -> None:
    for path in sorted(FOLDER.glob("*.yaml")):
        register(read_settings(path, Rubric))


RUBRICS = Registry("rubric", Rubric, _declare_built_in)
RubricSource = str | PathLike[str] | Mapping[str, Any] | Rubric


def load_rubric(source: RubricSource, beside: Path = Path()) -> Rubric:
    """A registered rubric by its name, a file, or a dictionary with a file's keys."""
    if isinstance(source, Rubric):
        return source
    if isinstance(source, str) and source in RUBRICS.all():
        return RUBRICS[source]
    settings = config_source(source)
    if isinstance(settings, Path) and not (settings := beside / settings).is_file():
        raise InputError(f"{unknown_name('rubric', str(source), RUBRICS.all())} Or give the path of a rubric file.")
    return read_settings(settings, Rubric)
