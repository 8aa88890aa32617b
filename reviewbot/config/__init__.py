"""Finds and layers the user's and the repository's settings."""
