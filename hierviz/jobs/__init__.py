"""Work in the background: runs, comparisons, the runner that drives them, and their stored files."""
