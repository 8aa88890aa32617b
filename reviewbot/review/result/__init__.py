"""Turns judged findings into a verdict and a report."""
