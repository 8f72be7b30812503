"""Turns `--plugin` and `--metric` into the metrics that a run measures on every task."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from humanscope.errors import InputError, unknown_name
from humanscope.metrics.measure import METRICS, Metric
from humanscope.plugins.user_code import is_reference, load_module, load_object, name_of
from humanscope.tasks.definition import TASKS

PluginSource = str | os.PathLike[str]
MetricSource = str | Callable[..., Any]


def load_plugins(plugins: Sequence[PluginSource]) -> list[Metric]:
    """Runs each file or module, and gives the metrics that they declare outside any task."""
    declared = [value for plugin in plugins for value in vars(load_module(os.fspath(plugin))).values()]
    metrics = {id(value): value for value in declared if isinstance(value, Metric) and value.function}
    of_tasks = {id(metric) for task in (TASKS.all().values() if metrics else ()) for metric in task.metrics}
    return [metric for key, metric in metrics.items() if key not in of_tasks]


def chosen_metrics(metrics: Sequence[MetricSource], plugins: Sequence[PluginSource] = ()) -> list[Metric]:
    """The named metrics, or where none is named, those of the plug-in files."""
    declared = load_plugins(plugins)
    return list(map(_metric, metrics)) or declared


def _metric(source: MetricSource) -> Metric:
    if isinstance(source, str) and not is_reference(source):
        if source not in METRICS.all():
            known = unknown_name("metric", source, METRICS.all()) if METRICS.all() else f"unknown metric {source!r}."
            raise InputError(f"{known} Name your own as FILE.py:NAME, or load it with --plugin.")
        return METRICS[source]
    function = load_object(source) if isinstance(source, str) else source
    metric = (
        function if isinstance(function, Metric) else Metric(name_of(function).strip("_").lower(), function=function)
    )
    if metric.function is None:
        raise InputError(f"the metric {metric.name} has no function, so only a task's reader can give it.")
    return metric
