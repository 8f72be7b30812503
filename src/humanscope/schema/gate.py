"""What `humanscope gate --json` prints."""

from humanscope.schema.gap import Slice
from humanscope.schema.scores import Judged
from humanscope.storage.records import Record, Stored

PASS, FAIL, NOT_ENOUGH_DATA, SKIPPED = "pass", "fail", "not enough data", "skipped"
NOT_ENOUGH_DATA_STATUS = 4


class Check(Record):
    score: str
    slice: Slice
    kind: str
    """`min`, `max` or `max_regression`. For the last, the value is how much worse the run is than the baseline."""
    limit: float
    verdict: str
    unit: str | None = None
    """Where it is not a fraction."""
    value: float | None = None
    ci: tuple[float, float] | None = None
    n_images: int = 0
    images_needed: int | None = None
    reason: str | None = None
    judged: Judged | None = None
    every: str | None = None
    """`gap` or `group`, for a check that such a rule made."""


class Gate(Stored):
    verdict: str
    checks: list[Check]
    notes: list[str]
    labels: str = "perceived"
    """Or self-reported."""
