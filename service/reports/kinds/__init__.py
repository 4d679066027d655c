"""The kinds of report. Each module has `fill(content, source)`."""
