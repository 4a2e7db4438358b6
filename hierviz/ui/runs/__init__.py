"""The Runs page: kept runs, predictions and downloads."""
