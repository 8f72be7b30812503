"""The 60 fairness metrics of IRIS, over image generation and image understanding."""

from humanscope.metrics.fairness_space.formulas import Metric, Value, register_metric

__all__ = ["Metric", "Value", "register_metric"]
