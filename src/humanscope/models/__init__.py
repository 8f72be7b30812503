"""Back ends that answer requests about images."""
