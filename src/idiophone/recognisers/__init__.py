"""Phone recognisers: audio in, timed phones out."""
