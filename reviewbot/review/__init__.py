"""The review: plan, reviewers, comparator, verdict."""
