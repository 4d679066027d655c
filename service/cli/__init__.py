"""The `redfelt` command."""
