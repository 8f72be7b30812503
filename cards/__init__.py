"""Renders records for people: dataset cards and scorecards."""
