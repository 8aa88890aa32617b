"""Many agent tasks at once: limits, deadlines, fallback and events."""
