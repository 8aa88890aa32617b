"""Renders reports and progress for terminals, pages and other tools."""
