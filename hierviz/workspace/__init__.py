"""The set-up that a person has chosen, and all that follows from it."""
