"""Local code review by independent reviewers."""

__version__ = "0.1.0"
