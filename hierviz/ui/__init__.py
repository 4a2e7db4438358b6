"""The app: one folder for each page, beside the shell and the controls that they share."""
