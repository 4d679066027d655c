"""The rules, written a second time. Nothing here imports `casino`, so it can catch a bug there."""
