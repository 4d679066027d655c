"""Commands: decide against the cached state, then append once."""
