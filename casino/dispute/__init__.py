"""A player's complaint about a round, and its answer."""
