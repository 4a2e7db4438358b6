"""Reading a tree from rows and columns, whose roles must be worked out."""
