"""Checks a change against the requirements that its author and its issues state."""
