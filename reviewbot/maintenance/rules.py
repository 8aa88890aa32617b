"""`reviewbot rules`: finds the rules that reviews use, and tests rules against their examples."""

import os
from dataclasses import dataclass

from reviewbot.analysis import checklists, static
from reviewbot.analysis.conventions import document
from reviewbot.config.load import load
from reviewbot.config.notes import unused_configuration
from reviewbot.config.trusted import TrustedFiles
from reviewbot.core.errors import ReviewbotError
from reviewbot.git.objects import Tree
from reviewbot.git.repo import Repo
from reviewbot.storage.library import Library


@dataclass
class RuleTestResult:
    """The output of `reviewbot rules test`. The first three fields are counts."""

    rules: int
    examples: int
    checklists: int
    failures: list[static.ExampleFailure]
    # The ids of the project's own rules that have no examples.
    without_examples: list[str]


def library_in_force(repo: Repo | None) -> tuple[Library, list[str]]:
    """The rules that reviews use, and notes on the checked-out files that they do not use."""
    if repo is None:
        return load(None, os.environ).library, []
    files = TrustedFiles.of_default_branch(repo)
    config, head = load(files, os.environ), Tree(repo, files.base.blobs, repo.head or repo.empty_tree)
    return config.library, unused_configuration(files, config, head)


def is_project_file(origin: str) -> bool:
    return origin.startswith(".harness/")


def check_examples(library: Library) -> RuleTestResult:
    rules = static.list_rules(library)
    if problems := document.of_library(library).problems:
        raise ReviewbotError(" ".join(problems), hint="docs/learn.md shows the form of a convention")
    return RuleTestResult(
        rules=len(rules),
        examples=sum(rule.examples for rule in rules),
        checklists=len(checklists.load(library)),
        failures=static.run_examples(library),
        without_examples=[rule.id for rule in rules if not rule.examples and is_project_file(rule.origin)],
    )
