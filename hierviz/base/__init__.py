"""What every other part stands on: errors, notices, limits, compiling and threads."""
