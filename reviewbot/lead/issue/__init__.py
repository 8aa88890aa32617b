"""One issue, from its plan to its merged pull request."""
