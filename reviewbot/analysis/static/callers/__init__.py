"""Python code that still uses what a change removed, renamed or gave another signature."""
