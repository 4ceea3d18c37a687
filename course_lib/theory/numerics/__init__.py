"""Numerical routines: root finding, vectorized geometry, chunking and overflow handling."""
