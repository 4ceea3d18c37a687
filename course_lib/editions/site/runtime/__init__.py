"""The Python runtime of the live site: fetching, compiling and packing it."""
