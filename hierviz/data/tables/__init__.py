"""Tables of cases: reading their columns, matching their labels to a tree, and splitting their rows."""
