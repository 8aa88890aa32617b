"""Measures the reviewers: on labelled cases, and on what became of their findings."""
