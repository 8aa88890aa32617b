"""The gates before the code exists, and the lead that takes a requirement to merged pull requests."""
