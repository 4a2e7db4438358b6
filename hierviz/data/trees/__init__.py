"""Class trees: the value, its readers, and its edits."""
