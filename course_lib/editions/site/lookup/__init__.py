"""Search, and the pop-ups of statements and glossary terms.

Both are built from the rendered pages, so they cannot contain anything that a page withholds.
"""
