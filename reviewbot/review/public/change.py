"""Reads the files of a change and lists their lines."""

from reviewbot.review.prepare import listing
from reviewbot.review.prepare.changed_files import both_sides, locator_of, read_change
from reviewbot.review.prepare.content import content_of
