"""A run, which is one fit in the background, with its snapshots, its findings and its file."""
