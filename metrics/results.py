"""Lays estimates out as the flat dictionaries that `evaluate` modules return."""

from typing import Any

from humanscope.core.estimates import Estimate


def flatten(**estimates: Estimate) -> dict[str, Any]:
    """`NAME` and `NAME_ci` for each estimate, and `NAME_reason` where it is undefined."""
    result: dict[str, Any] = {}
    for name, estimate in estimates.items():
        result |= {name: estimate.value, f"{name}_ci": estimate.interval}
        if estimate.reason:
            result[f"{name}_reason"] = estimate.reason
    return result
