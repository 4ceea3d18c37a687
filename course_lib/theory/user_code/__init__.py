"""Validation and execution of user-defined losses and updates."""
