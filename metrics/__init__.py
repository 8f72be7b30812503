"""Reply parsers, and one folder for each `evaluate` module."""

from humanscope.metrics.parsing.boxes import parse_boxes
from humanscope.metrics.parsing.choice import parse_choice
from humanscope.metrics.parsing.score import parse_score

__all__ = ["parse_boxes", "parse_choice", "parse_score"]
