"""Reads the files of a change and lists their lines."""

from reviewbot.review.prepare.changed_files import locator_of, read_change
