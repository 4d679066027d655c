"""The background processes."""
