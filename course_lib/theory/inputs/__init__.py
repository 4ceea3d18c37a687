"""Validation and conversion of arguments."""
