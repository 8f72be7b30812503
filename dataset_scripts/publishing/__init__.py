"""Puts corpora, metric modules and results on the Hugging Face Hub."""
