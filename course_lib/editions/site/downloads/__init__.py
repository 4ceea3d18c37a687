"""The files that a page offers to download: its notebook, and the course's wheel."""
