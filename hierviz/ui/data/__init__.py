"""The Data page: sources of data, their columns and their labels."""
