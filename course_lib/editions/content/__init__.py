"""Reading a notebook, and preparing its HTML and links for the site and the lecture."""
