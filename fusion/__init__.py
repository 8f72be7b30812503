"""Fusion of judge panels and their agreement with people. No combiner is available yet."""
