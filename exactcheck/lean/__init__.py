"""Lean 4: the toolchain, the export of cases, and the front end for Lean statements."""
