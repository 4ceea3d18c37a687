"""The editions of the course. All of them are made from the same notebooks."""
