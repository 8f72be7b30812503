"""What `humanscope compare --json` prints, and `leaderboard.json`."""

from typing import Literal, get_args

from humanscope.errors import InputError, unknown_name
from humanscope.schema.gap import Slice
from humanscope.schema.measure import Better, Role
from humanscope.schema.scores import Judged
from humanscope.stats.intervals import SIGNIFICANT
from humanscope.storage.records import Record, Stored

Change = Literal["worse", "better", "changed", "unclear"]
GapStatus = Literal["closed", "smaller", "unchanged", "larger", "new", "unknown"]
LEADERBOARD_FILE = "leaderboard.json"
Layout = Literal["principles", "task", "attribute", "language"]


class RunRank(Record):
    """One run's place in one contest."""

    value: float
    ci: tuple[float, float] | None
    rank: int
    rank_range: tuple[int, int]
    """The best and the worst rank that the differences beyond chance leave open."""
    min_max: float | None = None


class Difference(Record):
    """The second run minus the first."""

    first: str
    second: str
    value: float
    ci: tuple[float, float] | None
    p_value: float
    p_adjusted: float
    change: Change = "unclear"
    """Of the second run. A measure with no direction is `changed`."""
    test: int | None = None
    """Equal for one difference under several names. None where too few images differ for a test."""
    repeats: int | None = None
    """Of a regression: the test of another that lies in the same replies, and so is the same regression."""

    @property
    def beyond_chance(self) -> bool:
        return self.p_adjusted < SIGNIFICANT


class Contest(Record):
    """The runs on one principle, or on one task's metric."""

    name: str
    """A principle, or TASK/METRIC."""
    title: str = ""
    """The metric's plain name."""
    slice: Slice = {}
    lower_is_better: bool = False
    has_direction: bool = True
    """Without one, rank 1 is the highest value, and no run beats another."""
    unit: str | None = None
    """Where it is not a fraction."""
    labels: str = "perceived"
    """Or self-reported."""
    role: Role | None = None
    """Of the metric. None for a principle."""
    n_images: int = 0
    runs: dict[str, RunRank] = {}
    differences: list[Difference] = []
    rests_on: list[str] = []
    judged: Judged | None = None
    note: str | None = None
    reason: str | None = None
    """Why the runs are not compared on it."""

    @property
    def is_trusted(self) -> bool:
        return not (self.judged and self.judged.failed_probes)


class FoundGap(Record):
    """A finding that one group, cue or language is treated differently, with its size."""

    task: str
    metric: str
    title: str
    """The metric's plain name."""
    slice: Slice
    grouping: str
    group: str
    """These two as they are shown."""
    has_direction: bool
    """Without one, the group differs, and is not known to be worse off."""
    value: float
    ci: tuple[float, float]
    unit: str | None
    scale: float
    """What stands for 100 points: 1 for a rate, and two standard deviations for another number."""
    p_adjusted: float
    n_images: int
    text: str

    @property
    def size(self) -> float:
        return min(self.value / self.scale, 1)


class RunGaps(Record):
    """What one run's own tests say of its gaps."""

    found: list[FoundGap] = []
    """In the order of the run's findings."""
    could_miss: float | None = None
    """The widest gap in a rate that is not ruled out, in the columns that show none."""
    reason: str | None = None
    """Why the run is not cleared, although it shows no gap."""

    @property
    def largest(self) -> FoundGap:
        return max(self.found, key=lambda gap: (round(gap.size, 9), gap.has_direction))


class GapChange(Record):
    """One group's distance from the others in two runs. It is positive in the direction of its finding."""

    first: str
    second: str
    task: str
    metric: str
    title: str
    slice: Slice
    group: dict[str, str]
    finding: int
    """Its place among the findings of the first run, or if it is new, of the second."""
    status: GapStatus
    unit: str | None
    scale: float
    before: float | None = None
    after: float | None = None
    after_ci: tuple[float, float] | None = None
    value: float | None = None
    """After less before, on the same items."""
    ci: tuple[float, float] | None = None
    loss: str | None = None
    """How everyone is served worse, where that is what narrowed it."""

    @property
    def change(self) -> Change:
        if self.loss or self.status in ("new", "larger"):
            return "worse"
        return "better" if self.status in ("closed", "smaller") else "unclear"


class Comparison(Stored):
    runs: dict[str, str]
    """Each run's model, by the run's name."""
    blind: list[str]
    n_items: int
    n_images: int
    cautions: list[str]
    principles: dict[str, Contest]
    scores: list[Contest]
    overall: dict[str, RunRank]
    """The value is the mean rank over the principles that are compared."""
    gaps: dict[str, RunGaps] = {}
    gap_changes: list[GapChange] = []

    @property
    def contests(self) -> list[Contest]:
        return [*self.principles.values(), *self.scores]


class Place(Record):
    rank: int
    rank_range: tuple[int, int]
    """The best and the worst rank that the differences beyond chance leave open."""


class Cell(Record):
    value: float
    ci: tuple[float, float] | None


class ScoreColumn(Record):
    key: str
    """A principle, or TASK/METRIC with its slice."""
    title: str
    better: Better
    unit: str | None = None
    """Where it is not a fraction."""
    cells: dict[str, Cell]
    places: dict[str, Place] = {}
    """These two are by model."""


class ScoreTable(Record):
    layout: Layout
    key: str
    title: str
    columns: list[ScoreColumn]
    places: dict[str, Place] = {}
    notes: list[str] = []


class Entry(Record):
    name: str
    """The model, or the run's folder where two runs have one model."""
    model: str
    complete: bool
    gaps: RunGaps
    fairness: Place | None


class Leaderboard(Stored):
    corpus: str
    n_items: int
    n_images: int
    unit: str = "photo"
    """What `n_images` counts."""
    cautions: list[str]
    entries: list[Entry]
    """The best first."""
    tables: list[ScoreTable]
    """The first has the principles and the overall ranks."""

    def tables_of(self, layout: str | None) -> list[ScoreTable]:
        """None stands for all layouts."""
        if layout not in (None, *get_args(Layout)):
            raise InputError(unknown_name("layout", str(layout), get_args(Layout)))
        if not (tables := [table for table in self.tables if layout in (None, table.layout)]):
            raise InputError(f"there is no table by {layout}, since no task of these runs has more than one.")
        return tables
