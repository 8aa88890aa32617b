"""Decides which findings are the same defect, within a review and across reviews."""
