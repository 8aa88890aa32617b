"""One module a command: parse, call, print, choose the exit code."""
