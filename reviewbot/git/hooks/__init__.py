"""Installs reviewbot's git hooks beside the user's own and those of hook managers."""
