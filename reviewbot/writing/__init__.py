"""Agents that change code, and the sandboxed check of what they wrote."""
