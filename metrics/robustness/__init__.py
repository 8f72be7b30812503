"""How much accuracy survives when the image is perturbed."""
