"""The Compare page: starting a comparison, and its report."""
