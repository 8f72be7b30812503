"""What is known of an attribute labeller's accuracy."""

from humanscope.core.records import Record, Stored


class Accuracy(Record):
    attribute: str
    group: dict[str, str]
    value: float | None
    ci: tuple[float, float] | None
    n: int
    n_unlabelled: int


class Evaluation(Stored):
    labeller: str
    method: str
    n_images: int
    accuracy: list[Accuracy]
    abstained: dict[str, int]
    routes: dict[str, int]
    seconds_per_image: float
