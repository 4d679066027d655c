"""Who is calling: keys, sessions and roles."""
