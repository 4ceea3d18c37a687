"""Saved answers: the log, and the matching of a record to an edited question."""
