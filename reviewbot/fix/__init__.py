"""Repairs a review's findings, one commit for each."""
