"""The tasks: what each asks, how its replies are read, and how they are scored."""
