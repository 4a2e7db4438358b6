"""Stored files: the archive format, the encoding of models and data, and an owner's folder."""
