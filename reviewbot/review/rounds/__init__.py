"""Relates a review to the branch's earlier ones: what may still block, and what was fixed."""
