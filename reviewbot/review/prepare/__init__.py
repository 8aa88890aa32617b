"""Everything before the first model call: the changed files, the shards and the plan."""
