"""A player away from the tables: wallets, sessions, loss limits and self-exclusion."""
