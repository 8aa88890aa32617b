"""Python code that still uses what a change removed, renamed or gave another signature."""

from reviewbot.analysis.static.callers.breaks import check_callers

__all__ = ["check_callers"]
