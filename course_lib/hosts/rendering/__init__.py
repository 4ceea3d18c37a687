"""Rendering that every host uses: Markdown, MathML, panels, cell outputs and matplotlib figures."""
