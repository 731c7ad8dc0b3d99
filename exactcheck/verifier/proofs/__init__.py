"""Check proofs that a statement holds for all values of its free variables.

This package is trusted: it uses no float and no solver, and never searches.
docs/specification/proofs.md specifies the rules.
"""
