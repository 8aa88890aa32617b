"""The static reviewer: ruff's bug rules, ast-grep rules, and checks that need the whole change."""

from reviewbot.analysis.static.inventory import ExampleFailure, RuleSummary, list_rules, run_examples
from reviewbot.analysis.static.reviewer import StaticResult, check

__all__ = ["ExampleFailure", "RuleSummary", "StaticResult", "check", "list_rules", "run_examples"]
