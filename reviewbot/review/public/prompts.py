"""The pieces of a reviewer's prompt, for other agents that read code."""

from reviewbot.review.prepare.guidelines import Guidelines
from reviewbot.review.prepare.lenses import DIRECT
from reviewbot.review.prepare.prompts import brief
from reviewbot.review.prepare.shards import listing_of
