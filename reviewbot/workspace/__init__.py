"""A repository opened for work: its settings, its masker and the change under review."""
