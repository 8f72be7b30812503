"""Holds a run to a release policy."""
