"""What people take from a fit: figures, tables and reports."""
