"""What earlier and running reviews have stored."""

from reviewbot.review.state import receipts, running
from reviewbot.review.state.ledger import BranchState, Ledger, all_ledgers, checked_out
from reviewbot.review.state.report_reader import load_report
from reviewbot.review.state.saved_reviews import ReviewFolder, all_reviews, delete_older, open_saved
