"""Says which findings come under which of a team's conventions."""

from reviewbot.review.judge.conventions import ConventionJudge
