"""Reading arithmetic and formulas as people type them. The text is parsed, and never executed."""
