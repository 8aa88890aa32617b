"""Judges earlier findings again, for pull requests and fixes, and builds the report afterwards."""

from reviewbot.review.judge.blockers import BlockerJudge
from reviewbot.review.judge.comparator import ROLE as COMPARATOR_ROLE
from reviewbot.review.judge.recheck import recheck
from reviewbot.review.prepare.reviewed_code import record_fix, standard_of
from reviewbot.review.replies import BlockerRuling, RebuttalRuling
from reviewbot.review.result.report import ReviewResult, build_report
from reviewbot.review.rounds.progress import as_fixed
