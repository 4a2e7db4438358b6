"""The Fit page: starting a fit, following it, and its results."""
