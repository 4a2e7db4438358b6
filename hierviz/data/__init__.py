"""Tables and trees: the values, and their readers."""
