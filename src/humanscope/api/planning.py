"""The functions that plan an audit and try a model, as `humanscope run --dry-run` and `humanscope check` do."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from humanscope.analysis.power import Power
from humanscope.api.arguments import Place, TableLike, as_path, audit_arguments
from humanscope.api.runs import run
from humanscope.io.text_files import takes_encoding
from humanscope.models.interface import ModelOptions
from humanscope.runs.costs import CostEstimate, CostOptions, total_cost
from humanscope.runs.dry_run import MARGIN, forecast

_GAP_COLUMNS = [
    *("task", "by", "n_groups", "n_tested", "fewest_photos"),
    *("detectable_gap", "photos_per_group", "photos_needed"),
]


@dataclass(frozen=True)
class DryRun:
    """What an audit could find, and what it would cost.

    Attributes:
        gaps: A row for each task and grouping: the gap that it could detect, as a fraction, or NaN for none; and the
            photos that a gap of the margin needs.
        costs: A row for the model and for each judge: calls, tokens, prices for a million tokens, and costs. A price
            that is not known is NaN.
        total_cost: The least and the most, in US dollars. None where a price is not known.
    """

    gaps: pd.DataFrame
    costs: pd.DataFrame
    total_cost: tuple[float, float] | None


@takes_encoding
def dry_run(
    model: Place | Callable[..., Any],
    dataset: TableLike = "demo",
    *,
    out: Place | None = None,
    margin: float = MARGIN,
    encoding: str | None = None,
    **options: Any,
) -> DryRun:
    """Says which gaps an audit could detect and what it would cost. It asks nothing, and writes no run.

    Args:
        model: As for `run`.
        dataset: As for `run`.
        out: The run's folder. What it has already is not counted in the cost.
        margin: The gap for which to count the photos needed, as a fraction.
        encoding: As for `run`.
        options: Any other argument of `run`.

    Raises:
        InputError: The input cannot be used.
    """
    call = inspect.signature(run).bind(model, dataset, out=out, **options)
    call.apply_defaults()
    costs = CostOptions.of(call.arguments["max_cost"], call.arguments["price"])
    source, corpus, others = audit_arguments(call.arguments)
    found = forecast(source, corpus, None if out is None else as_path(out, "out"), *others, costs=costs, margin=margin)
    gaps = pd.DataFrame(map(_gap_row, found.powers), columns=_GAP_COLUMNS).astype({"detectable_gap": float})
    return DryRun(gaps, pd.DataFrame(map(_cost_row, found.estimates)), total_cost(found.estimates))


def _gap_row(power: Power) -> tuple[object, ...]:
    counts = (len(power.sizes), len(power.tested), power.fewest_photos)
    needed = (power.photos_per_group, power.photos_needed)
    return power.split.task.task, power.split.by, *counts, power.detectable_gap, *needed


def _cost_row(estimate: CostEstimate) -> dict[str, object]:
    price, unknown = estimate.price, float("nan")
    cost_low, cost_high = estimate.cost or (unknown, unknown)
    return {name: value for name, value in vars(estimate).items() if name != "price"} | {
        "input_price": price.input if price else unknown,
        "output_price": price.output if price else unknown,
        "price_source": price.source if price else None,
        "cost_low": cost_low,
        "cost_high": cost_high,
    }


def check(
    model: Place | Callable[..., Any],
    *,
    key_env: str | None = None,
    extra_headers: Mapping[str, str] | None = None,
    extra_body: Mapping[str, Any] | None = None,
    max_new_tokens: int = 256,
    timeout: float | None = None,
) -> dict[str, Any]:
    """Sends a model one picture, to see whether the key works, the image is seen, and which settings are refused.

    Args:
        model: As for `run`.
        key_env: The environment variable that holds a served model's key. Default: its provider's.
        extra_headers: Sent with the request to a served model.
        extra_body: Fields to add to the request to a served model.
        max_new_tokens: The token limit of the reply.
        timeout: Seconds to wait. Default: 60 for a server.

    Returns:
        What `humanscope check --json` prints. Read `sees_image` and `settings`.

    Raises:
        InputError: The key, the model's name, the image or an extra field is refused.
        IncompleteError: There was no reply, or the account has no credit.
    """
    # The openai SDK is slow to import.
    from humanscope.models.check import check_model

    options = ModelOptions(
        timeout=timeout, key_env=key_env, extra_headers=extra_headers or {}, extra_body=extra_body or {}
    )
    source = os.fspath(model) if isinstance(model, os.PathLike) else model
    return check_model(source, options, max_new_tokens).model_dump()
