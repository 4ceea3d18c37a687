"""Families of problems whose numbers are generated from a seed."""
