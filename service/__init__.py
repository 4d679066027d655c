"""Joins the rules to the log, and offers them over HTTP and the command line."""
