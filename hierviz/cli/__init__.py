"""The command line: its flags, and what each command reads, runs and writes."""
