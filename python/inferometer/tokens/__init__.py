"""Turns text into tokens and back, for a model that has a tokenizer.json."""
