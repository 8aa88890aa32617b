"""Runs or previews the review of a change."""

from reviewbot.review import session
from reviewbot.review.pipeline import review
from reviewbot.review.preview import preview
