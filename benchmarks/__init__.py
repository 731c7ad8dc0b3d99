"""Comparisons with other exact solvers. See docs/benchmarks.md."""
