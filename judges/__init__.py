"""Judges: models that score replies against a rubric. None is available yet."""
