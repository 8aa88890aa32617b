"""Teams of agents that work on one task, each on a branch of its own."""
