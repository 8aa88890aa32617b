"""Judges earlier findings again, for pull requests and fixes, and builds the report afterwards."""

from reviewbot.review.judge.blockers import BlockerJudge
from reviewbot.review.judge.comparator import ROLE as COMPARATOR_ROLE
<<<<<<< HEAD
from reviewbot.review.judge.comparator import Comparator, comparator_template
from reviewbot.review.judge.comparison import Comparison
from reviewbot.review.preview import build_preview, planned_task
from reviewbot.review.replies import BlockerRuling, RebuttalRuling, ReviewerReply, Ruling
from reviewbot.review.result.coverage import no_model
from reviewbot.review.result.finish import finish
=======
from reviewbot.review.judge.recheck import recheck
from reviewbot.review.replies import BlockerRuling, RebuttalRuling
>>>>>>> main
from reviewbot.review.result.report import ReviewResult, build_report
