"""Compares the operator's own list of deposits and withdrawals with the log."""
