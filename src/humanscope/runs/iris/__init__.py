"""Collects the IRIS tables from a model and a generator."""
