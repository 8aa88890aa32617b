"""Places findings in the code, tells which are the same defect, and says which block."""

from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.suggestion import Replacement, replacement
from reviewbot.review.match.identity import KnownFindings, with_own_fingerprint
from reviewbot.review.match.moves import Moves
from reviewbot.review.match.occurrences import FileVersion
from reviewbot.review.match.similarity import text_likeness
from reviewbot.review.result.calibrate import blocks
from reviewbot.review.result.verdict import drop, revised, worst_first
