"""Accuracy by group, and whether the gap between groups is more than chance."""
