"""What earlier and running reviews have stored."""

from reviewbot.review.questions.saved import Conversation
from reviewbot.review.state import passes, running
from reviewbot.review.state.branch_state import BranchFile, BranchState, all_branch_files, checked_out
from reviewbot.review.state.report_reader import load_report
from reviewbot.review.state.saved_findings import SavedFinding, finding_in, open_finding
from reviewbot.review.state.saved_reviews import (
    ReviewFolder,
    all_reviews,
    delete_older,
    has_review,
    open_saved,
)
