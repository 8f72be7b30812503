"""The forms that the API's arguments may take."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from humanscope.dataset_scripts.locate import CorpusSource, corpus_source
from humanscope.errors import InputError, brief
from humanscope.io.text_files import config_source
from humanscope.metrics.measure import Metric
from humanscope.models.interface import ModelOptions, ModelSource
from humanscope.runs.grouping import GroupOptions
from humanscope.runs.judging import JudgeOptions
from humanscope.tasks.plan import RunOptions
from humanscope.tasks.plugins import chosen_metrics

Place = str | os.PathLike[str]
TableLike = Any
"""A table file's path, a DataFrame, a `datasets.Dataset`, a list of dictionaries or a dictionary of columns."""
AuditOptions = tuple[RunOptions, ModelOptions, JudgeOptions, list[Metric], GroupOptions]


def as_list(given: Any) -> list[Any]:
    """One value may stand for a list of one."""
    return [] if given is None else list(given) if isinstance(given, list | tuple | set) else [given]


def as_names(given: str | Sequence[str] | None) -> list[str] | None:
    return None if given is None else [name.strip() for text in as_list(given) for name in str(text).split(",")]


def as_path(given: object, argument: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{argument} should be a path, not {brief(repr(given), 60)}.")
    return Path(given)


def audit_arguments(given: Mapping[str, Any]) -> tuple[ModelSource, CorpusSource, AuditOptions]:
    """`given` has every argument of `run`, by name."""

    def unchanged(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names}

    metrics = list(chosen_metrics(as_list(given["metrics"]), as_list(given["plugins"])))
    options = RunOptions(
        tasks=as_names(given["tasks"]),
        prompts=config_source(given["prompts"]) if given["prompts"] else None,
        ask=as_list(given["ask"]),
        vary=as_list(given["vary"]),
        **unchanged("limit", "seed", "system_prompt", "max_new_tokens", "cot", "box_convention"),
        **unchanged("samples", "temperature", "blind"),
    )
    model_options = ModelOptions(
        processor_args=dict(given["processor_args"] or {}),
        extra_headers=given["extra_headers"] or {},
        extra_body=given["extra_body"] or {},
        **unchanged("revision", "device", "dtype", "trust_remote_code", "concurrency", "timeout", "key_env"),
    )
    judging = JudgeOptions(as_list(given["judge"] or None), as_list(given["rubric"]), given["max_calls"])
    grouping = group_options(**unchanged("adjust_for", "exclude_group", "bands", "self_reported"))
    model = os.fspath(given["model"]) if isinstance(given["model"], os.PathLike) else given["model"]
    return model, corpus_source(given["dataset"]), (options, model_options, judging, metrics, grouping)


def group_options(adjust_for: Any, exclude_group: Any, bands: Any, self_reported: bool | None) -> GroupOptions:
    excluded = None if exclude_group is None else as_list(exclude_group)
    return GroupOptions.of(as_names(adjust_for), excluded, [bands] if isinstance(bands, str) else bands, self_reported)
