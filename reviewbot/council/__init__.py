"""Opinions, rebuttals and the chair. Start from `session.convene`."""
