"""Opinions, rebuttals and the chair. Start from `session.run_council`."""
