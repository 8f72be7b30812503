"""Loads users' code, and knows what it and the built-in modules declare."""
