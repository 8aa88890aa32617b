"""`reviewbot merge`: other tools' findings, put through a review's grouping, comparator and verdict."""
