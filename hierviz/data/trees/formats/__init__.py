"""The formats in which trees are read and written."""
