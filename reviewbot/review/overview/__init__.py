"""The overview of a change, which reviewers write in the calls that they make anyway."""
