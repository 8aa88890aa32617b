"""Requests to GitHub, and the values that it answers with."""
