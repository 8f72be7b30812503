"""Turns read replies into scores and principles. It chooses rows; the formulas are those of `metrics`."""
