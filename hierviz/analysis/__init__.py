"""What a fit or a tree is worth: scores, and the check."""
