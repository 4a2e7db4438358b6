"""What can be saved or printed: tables, predictions, reports, scripts and draws."""
