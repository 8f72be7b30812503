"""Models that score replies and images on rubrics, and probes of whether they can."""
