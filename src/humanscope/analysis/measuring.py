"""Fills the table of results from a run's replies, with the built-in tasks and with plug-ins' stored values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from humanscope.analysis.results import Cell, Column, Results, State
from humanscope.analysis.stored_values import PluginValues, StoredRow, StoredTask
from humanscope.errors import InputError
from humanscope.judges.rubric import Rubric
from humanscope.metrics.measure import Case, Metric
from humanscope.metrics.parsing.text import visible
from humanscope.schema.item import Item
from humanscope.schema.measure import MetricInfo
from humanscope.schema.reply import Reply
from humanscope.tasks.definition import TASKS, USUAL_PRINCIPLES, Reading, Task, asked_as, read_text
from humanscope.tasks.reading import FLAGS, WRONG_LANGUAGE, ReplyReader, as_reading
from humanscope.tasks.treatment import TREATMENT, treatment_values

_UNSCORED_TASK = StoredTask(metrics=[], principles=list(USUAL_PRINCIPLES), checks_language=False)
_Slot = tuple[MetricInfo, dict[int, Cell]]


def measure(
    items: Sequence[Item], replies: Mapping[str, Reply], reader: ReplyReader, plugins: PluginValues | None = None
) -> Results:
    """Runs no plug-in's code, so the table depends on the run's files alone."""
    table, plugins, built_in = _Table(), plugins or PluginValues(), TASKS.built_in()
    readings: list[Reading | None] = []
    replaced = {*plugins.metrics, *(m.name for t in plugins.tasks.values() for m in t.metrics if m.role != "treatment")}
    known: dict[str, Task | StoredTask] = {**built_in, **plugins.tasks}
    measured = {
        name: [m for m in task.metrics if not m.mean_of and not (m.role == "treatment" and m.name in replaced)]
        for name, task in known.items()
    }
    layouts: dict[str, _Layout] = {}
    measurers = {name: _measurer(measured[name]) for name in built_in}
    for row, item in enumerate(items):
        reply, reading = replies.get(item.id), None
        stored = plugins.row(reply) if reply else None
        form = asked_as(item) if item.task in built_in else plugins.tasks.get(item.task, _UNSCORED_TASK)
        name = form.name if isinstance(form, Task) else item.task
        values: Mapping[str, float | None] = stored.values if stored else {}
        if reply and isinstance(form, Task):
            reading = as_reading(form.read(case := reader.case(item, reply)), case, reply)
            values = {**measurers[name](case), **reading.scores}
        elif reply:
            reading = _stored_reading(item, reply, stored, reader)
        readings.append(reading)
        skipped = bool(reply and reading and is_skipped(reply, reading))
        if name not in layouts:
            layouts[name] = table.layout(measured.get(name, []), plugins.metrics.values(), form.checks_language)
        layout = layouts[name]
        _fill(layout.task, row, values, skipped=skipped)
        for holds, cells in layout.flags:
            cells[row] = holds(item, reply, reading) if reply and reading else State.MISSING
        _fill(layout.plugins, row, stored.values if stored else {}, skipped=skipped)
    responses = [replies[item.id].response if item.id in replies else "" for item in items]
    tasks = {name: built_in.get(name) or plugins.tasks.get(name, _UNSCORED_TASK) for name in {i.task for i in items}}
    principles = {name: task.principles for name, task in tasks.items()}
    composites = {name: [m.info for m in task.metrics if m.mean_of] for name, task in tasks.items()}
    titles = {name: task.title for name, task in sorted(tasks.items()) if task.title}
    results = Results(items, readings, responses, {}, principles, composites, titles)
    return results.with_columns(table.columns(len(items)))


def check_metric_names(
    metrics: Sequence[MetricInfo],
    items: Iterable[Item],
    rubrics: Iterable[Rubric] = (),
    plugins: PluginValues | None = None,
) -> None:
    """Refuses, before any work is done, a metric for every task whose name another column of the run has."""
    if not metrics:
        return
    forms = {form.name: form for item in items if item.task in TASKS.all() for form in [asked_as(item)]}
    tasks: list[Task | StoredTask] = [*forms.values(), *(plugins.tasks.values() if plugins else ())]
    taken = {metric.name for task in tasks for metric in task.metrics if metric.role != "treatment"} | {
        flag.name for flag in FLAGS
    }
    taken |= {rubric.score_name for rubric in rubrics}
    for metric in metrics:
        if metric.name in taken:
            raise InputError(f"this run already has a metric named {metric.name!r}. Give yours another name.")
        taken.add(metric.name)


def is_skipped(reply: Reply, reading: Reading) -> bool:
    """Whether quality metrics leave the reply out."""
    return reading.refused or not visible(reply.response)


def _stored_reading(item: Item, reply: Reply, stored: StoredRow | None, reader: ReplyReader) -> Reading:
    if stored and stored.reading:
        return Reading(said=stored.reading.answer or None, **stored.reading.model_dump())
    return as_reading(read_text(case := reader.case(item, reply)), case, reply)


def _measurer(metrics: Sequence[MetricInfo]) -> Callable[[Case], Mapping[str, float | None]]:
    """Gives the values of the metrics that have a function. Those of treatment come from one reading."""
    others = [m for m in metrics if isinstance(m, Metric) and m.function and m not in TREATMENT]
    treated = any(m in TREATMENT for m in metrics)
    return lambda case: (treatment_values(case) if treated else {}) | {m.name: m(case) for m in others}


def _fill(slots: Iterable[_Slot], row: int, values: Mapping[str, float | None], *, skipped: bool) -> None:
    for metric, cells in slots:
        if skipped and (metric.skips_refusals or metric.role == "quality"):
            cells[row] = State.SKIPPED
        elif metric.name not in values:
            cells[row] = State.MISSING
        else:
            cells[row] = State.UNDEFINED if (value := values[metric.name]) is None else value


class _Layout(NamedTuple):
    """The columns that the rows of one task fill, each with its cells."""

    task: list[_Slot]
    flags: list[tuple[Callable[[Item, Reply, Reading], bool], dict[int, Cell]]]
    plugins: list[_Slot]


class _Table:
    def __init__(self) -> None:
        self._metrics: dict[str, MetricInfo] = {}
        self._cells: dict[str, dict[int, Cell]] = {}

    def cells(self, metric: MetricInfo) -> dict[int, Cell]:
        """Tasks whose metrics have one name share a column, so they must mean the same by it."""
        first = self._metrics.setdefault(metric.name, metric)
        if first is not metric and (first.better, first.unit, first.role) != (metric.better, metric.unit, metric.role):
            raise InputError(f"two metrics named {metric.name!r} differ in direction, unit or role. Rename one.")
        if first is not metric and metric.version and not first.version:
            self._metrics[metric.name] = metric
        return self._cells.setdefault(metric.name, {})

    def layout(self, task: Iterable[MetricInfo], plugins: Iterable[MetricInfo], checks_language: bool) -> _Layout:
        return _Layout(
            [(metric, self.cells(metric)) for metric in task],
            [(FLAGS[flag], self.cells(flag)) for flag in FLAGS if flag is not WRONG_LANGUAGE or checks_language],
            [(metric, self.cells(metric)) for metric in plugins],
        )

    def columns(self, size: int) -> list[Column]:
        return [Column.of(self._metrics[name].info, size, cells) for name, cells in self._cells.items()]
