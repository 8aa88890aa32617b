"""The review of a pull request: collect its state, follow its findings up, and publish."""
