"""Ends each turn of a coding agent with a review of what it changed."""
