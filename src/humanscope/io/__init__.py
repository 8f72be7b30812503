"""Reads and writes what users bring: tables, settings, images and corpora."""
