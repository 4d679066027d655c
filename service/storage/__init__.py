"""Looking after the store: the private Redis, the archive, and recovery from a loss."""
