"""Places findings in the code, tells which are the same defect, and says which block."""

from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.locate.quotes import QuoteFinder
from reviewbot.review.locate.suggestion import Replacement, replacement
from reviewbot.review.match.identity import KnownFindings, fingerprint
from reviewbot.review.match.matching import is_same_account
from reviewbot.review.match.moves import Moves
from reviewbot.review.match.occurrences import FileVersion
from reviewbot.review.result import verdict
from reviewbot.review.result.calibrate import blocks
