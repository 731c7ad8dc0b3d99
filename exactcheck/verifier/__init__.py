"""Verdicts, certificate replay and proof checkers. Trusted; each is handed its oracle."""
