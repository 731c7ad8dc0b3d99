"""Self-contained HTML pages: MathML and SVG, with no script and nothing to fetch."""
