"""Finds the saved review that a command acts on, and warns if its verdict is not current."""

from pathlib import Path

from reviewbot.cli import console
from reviewbot.git.repo import Repo
from reviewbot.review.state import saved_reviews, staleness
from reviewbot.review.state.report_reader import load_report


def find(repo: Repo, name: str | None) -> Path:
    path = saved_reviews.find(repo, name)
    if warning := staleness.warning(repo, load_report(path).metadata, named=name is not None):
        console.say(f"warning: {warning}")
    return path
