"""From raw columns to the numbers that a model sees: one encoder for each kind of column."""
