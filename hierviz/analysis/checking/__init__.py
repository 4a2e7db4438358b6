"""The check of a tree against the data: the evidence for each group, and the moves that would mend it."""
