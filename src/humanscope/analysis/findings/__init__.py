"""Decides what a run shows, and says each thing in one sentence. Every screen only renders these."""
