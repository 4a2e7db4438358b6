"""What a fitted model shows: its scores and their intervals, its shrinkage, and its decision regions."""
