"""The steps of a review, for the gates, pull requests, fixes and debates that combine them in other ways."""

from reviewbot.review.judge.batch import (
    BatchItem,
    BatchJudge,
    CheckedRuling,
    JudgeTemplate,
    code_outside_change,
    quoted_code,
)
from reviewbot.review.judge.blockers import BlockerJudge, missing_parts
from reviewbot.review.judge.cases import case, surroundings
from reviewbot.review.judge.comparator import ROLE as COMPARATOR_ROLE
from reviewbot.review.judge.comparator import Comparator, Comparison, comparator_template
from reviewbot.review.preview import build_preview, planned_task
from reviewbot.review.replies import BlockerRuling, RebuttalRuling, ReviewerReply, Ruling
from reviewbot.review.result.coverage import no_model
from reviewbot.review.result.finish import finish
from reviewbot.review.result.report import ReviewResult, build_report
from reviewbot.review.state.open_blockers import is_gone
