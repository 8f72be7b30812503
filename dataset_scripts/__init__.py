"""Builds corpora from their sources."""
