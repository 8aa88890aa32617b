"""Sets a repository up for reviewbot, checks its rules, and frees disk space."""
