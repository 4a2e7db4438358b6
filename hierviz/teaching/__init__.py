"""The Playground, the lessons, their toy models and their figures. Only the app imports this."""
