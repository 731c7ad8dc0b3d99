"""PRISM and JANI models, and PRISM queries."""
