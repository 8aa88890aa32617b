"""Each command has a module that parses its arguments, does the call, prints and picks the exit code."""
