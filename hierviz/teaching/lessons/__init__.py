"""The lessons, and a student's progress through them."""
