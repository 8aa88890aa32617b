"""Finds the real lines that a finding, a piece of evidence or a suggestion quotes."""
