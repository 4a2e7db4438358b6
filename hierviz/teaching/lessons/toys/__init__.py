"""Models that are small enough for a lesson to show every number in them."""
