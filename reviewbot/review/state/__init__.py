"""What is kept between reviews: ids, open blockers, receipts and saved reports."""
