"""`measures.json`: what plug-ins' tasks and metrics made of each reply, so that the run opens without them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from humanscope.errors import HumanscopeError, InputError
from humanscope.metrics.measure import Case, ImageLoader, Metric, checked_value
from humanscope.plugins.code_hash import code_hash
from humanscope.plugins.user_code import UserCodeError, call
from humanscope.schema.item import Item
from humanscope.schema.measure import FRACTION, NUMBER, MetricInfo
from humanscope.schema.reply import Reply
from humanscope.storage.files import digest
from humanscope.storage.records import Record, Stored
from humanscope.tasks.definition import TASKS, Task, asked_as
from humanscope.tasks.reading import ReplyReader, as_reading


class StoredTask(Record):
    metrics: list[MetricInfo]
    principles: list[str]
    checks_language: bool
    title: str | None = None


class StoredReading(Record):
    refused: bool = False
    unreadable: bool = False
    answer: str = ""


class StoredRow(Record):
    response_hash: str
    reading: StoredReading | None = None
    values: dict[str, float | None] = {}
    """None where the metric does not apply to the reply."""
    failures: dict[str, str] = {}


class PluginValues(Stored):
    tasks: dict[str, StoredTask] = {}
    metrics: dict[str, MetricInfo] = {}
    """Those that are measured on every task."""
    rows: dict[str, StoredRow] = {}
    """By item id."""

    @property
    def failure_counts(self) -> Counter[str]:
        return Counter(f"{name}: {reason}" for row in self.rows.values() for name, reason in row.failures.items())

    def row(self, reply: Reply) -> StoredRow | None:
        """None where the values are those of an earlier reply, which was deleted and asked for again."""
        row = self.rows.get(reply.id)
        return row if row and row.response_hash == _hash(reply) else None


@dataclass
class _Row:
    reading: StoredReading | None = None
    values: dict[str, float | bool | None] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def record(self, metric: Metric, value: object) -> None:
        """`value` is a number, or the function that gives it."""
        try:
            self.values[metric.name] = checked_value(
                _called(value) if isinstance(value, partial) else value, metric.unit
            )
        except UserCodeError as error:
            self.failures[metric.name] = str(error)


def measure_plugins(
    items: Sequence[Item],
    replies: Mapping[str, Reply],
    reader: ReplyReader,
    metrics: Sequence[Metric],
    load_image: ImageLoader,
    earlier: PluginValues,
) -> PluginValues:
    """Runs these metrics, and the plug-in tasks that are registered now. All other stored values are kept."""
    names = {item.task for item in items} - TASKS.built_in().keys()
    forms = {item.id: asked_as(item) for item in items if item.task in names and item.task in TASKS.all()}
    if not (forms or metrics):
        return earlier
    rows: dict[str, _Row] = {}
    # In this order, each part of the corpus is read once for the metrics that look at the image.
    for item in sorted((item for item in items if item.id in replies), key=lambda item: item.image_sha256):
        case, row = reader.case(item, replies[item.id], load_image), rows.setdefault(item.id, _Row())
        if stored := earlier.row(replies[item.id]):
            remeasured = {metric.name for metric in metrics}
            kept = (
                earlier.metrics.keys() - remeasured
                if item.id in forms
                else {*stored.values, *stored.failures} - remeasured
            )
            row.reading = stored.reading
            row.values = {name: value for name, value in stored.values.items() if name in kept}
            row.failures = {name: reason for name, reason in stored.failures.items() if name in kept}
        if item.id in forms:
            _read(forms[item.id], case, replies[item.id], row)
        for metric in metrics:
            row.record(metric, partial(metric, case))
    tasks = {}
    for name in {item.task for item in items if item.id in forms}:
        used = {form.name: form for item in items if item.task == name for form in [forms[item.id]]}
        tasks[name] = _stored_task(
            TASKS[name], list(used.values()), [rows[i.id] for i in items if i.task == name and i.id in rows]
        )
    return PluginValues(
        tasks=earlier.tasks | dict(sorted(tasks.items())),
        metrics=earlier.metrics
        | {metric.name: _declared(metric, metric.function, list(rows.values())) for metric in metrics},
        rows={id: StoredRow(response_hash=_hash(replies[id]), **vars(row)) for id, row in rows.items()},
    )


def _read(task: Task, case: Case, reply: Reply, row: _Row) -> None:
    from_reader = {metric.name: metric for metric in task.metrics if not (metric.function or metric.mean_of)}
    try:
        reading = as_reading(_called(partial(task.read, case)), case, reply)
    except UserCodeError as error:
        row.reading, row.failures = None, row.failures | dict.fromkeys(from_reader, str(error))
    else:
        if odd := sorted(reading.scores.keys() ^ from_reader.keys()):
            problem = "no value for its metric" if odd[0] in from_reader else "a value for the undeclared metric"
            raise InputError(f"the reader of {task.name} gave {problem} {odd[0]!r}, on item {case.item.id!r}.")
        row.reading = StoredReading(
            refused=bool(reading.refused), unreadable=bool(reading.unreadable), answer=str(reading.answer)
        )
        for name, metric in from_reader.items():
            row.record(metric, reading.scores[name])
    for metric in task.metrics:
        if metric.function:
            row.record(metric, partial(metric, case))


def _called(function: Callable[[], object]) -> object:
    """Our own errors, such as a corpus that cannot be found, are no fault of one reply, and stop the work."""
    try:
        return call(function)
    except UserCodeError as error:
        if isinstance(error.__cause__, HumanscopeError):
            raise error.__cause__ from None
        raise


def _stored_task(task: Task, forms: Sequence[Task], rows: Sequence[_Row]) -> StoredTask:
    metrics = {m.name: _declared(m, m.function or form.read, rows) for form in forms for m in form.metrics}
    return StoredTask(
        metrics=list(metrics.values()),
        principles=list(task.principles),
        checks_language=task.checks_language,
        title=task.title,
    )


def _declared(metric: Metric, code: object, rows: Sequence[_Row]) -> MetricInfo:
    """With its code's hash, and with a unit where it declares none."""
    values = [value for row in rows if (value := row.values.get(metric.name)) is not None]
    is_rate = all(value in (0, 1) for value in values) and any(isinstance(value, bool | float) for value in values)
    counts = metric.principle is not None and all(0 <= value <= 1 for value in values)
    unit = metric.unit or (FRACTION if is_rate or counts or metric.mean_of else NUMBER)
    return replace(metric.info, unit=unit, version=code_hash(code).code)


def _hash(reply: Reply) -> str:
    return digest(reply.response)[:12]
