"""Asks a model about a corpus, keeps its replies and scores them."""
