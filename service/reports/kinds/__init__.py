"""The kinds of report. Each module has `fill(sheet, source)`."""
