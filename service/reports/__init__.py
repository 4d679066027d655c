"""Reports: asked for in the log, made from the log, and kept as files."""
