"""Studies that fit several models on the same splits, their reports, and the papers' experiments."""
