"""What code alone can tell about a change: static rules, focus and context."""
