"""Runs or previews the review of a change or of a document."""

from reviewbot.review import session
from reviewbot.review.gate import Gate
from reviewbot.review.pipeline import review
from reviewbot.review.preview import preview
