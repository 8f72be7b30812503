"""Combines judges' scores, and measures them against people."""
