"""`reviewbot learn`: proposes conventions from what people said about findings and code."""
