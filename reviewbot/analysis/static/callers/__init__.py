"""Python code that still uses what a change removed, renamed or gave another signature."""

from reviewbot.analysis.static.callers.check import CallerCheck

__all__ = ["CallerCheck"]
