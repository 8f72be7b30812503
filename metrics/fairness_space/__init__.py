"""The 60 fairness metrics of IRIS, over image generation and image understanding."""
