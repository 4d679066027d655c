"""Live updates: one reader of the log in each process, and the streams that it feeds."""
