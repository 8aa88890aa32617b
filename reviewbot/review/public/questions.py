"""Answers questions about a finding or a change."""

from reviewbot.review.questions.answerer import MAX_QUESTION_CHARACTERS, Answerer, Question
from reviewbot.review.questions.local import ask, open_question_run
from reviewbot.review.questions.saved import reviewed_target
