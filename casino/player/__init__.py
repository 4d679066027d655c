"""A player away from the tables: wallets and sessions."""
