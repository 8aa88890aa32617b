"""Local code review by independent reviewers."""

__version__ = "0.3.0"
