"""Agents that write: one writer, the check, `fix`, and teams."""
