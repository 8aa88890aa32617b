"""Reads the files of a change."""

from reviewbot.review.prepare.changed_files import locator_of, read_change
