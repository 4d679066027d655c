"""Reports: requested through the log, computed from the log, and stored as files."""
