"""Pull requests on GitHub: their review, its threads and its status."""
