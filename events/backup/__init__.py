"""The backup file, format 1."""
