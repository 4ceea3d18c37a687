"""Experiments built on the training loop and the coupling, and their result types."""
