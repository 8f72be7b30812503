"""Makes a run of responses that were collected elsewhere."""
