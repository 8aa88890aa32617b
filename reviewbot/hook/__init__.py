"""The pre-push gate, and reviews that run in the background."""
