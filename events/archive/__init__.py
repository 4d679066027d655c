"""Old history, kept outside Redis. docs/archive.md gives the format."""
