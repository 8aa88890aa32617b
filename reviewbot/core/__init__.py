"""Findings, changes, reports, settings and errors. No I/O."""
