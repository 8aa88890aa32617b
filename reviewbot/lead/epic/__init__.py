"""From a requirement to a milestone of issues, and through those issues."""
