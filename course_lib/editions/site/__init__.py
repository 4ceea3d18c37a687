"""The `export` command: notebooks as a static site."""
