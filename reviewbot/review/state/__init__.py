"""What is kept between reviews: ids, open blockers, passes and saved reports."""
