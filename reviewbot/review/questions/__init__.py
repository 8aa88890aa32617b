"""Answers questions about a finding or a change, at the terminal and on a pull request alike."""
