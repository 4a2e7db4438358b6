"""The Learn page: the lessons, with their pictures and controls."""
