"""Accuracy by language, and the gap between high- and low-resource languages."""
