"""Deadlines, progress, output files, worker processes and the memory guard."""
