"""Follow-ups and dismissals that outlive a review."""
