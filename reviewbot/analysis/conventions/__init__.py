"""The conventions in `.harness/rules/learned.md`, and the limits on them."""
