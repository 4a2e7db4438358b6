"""The figures of the Playground and of the lessons."""
