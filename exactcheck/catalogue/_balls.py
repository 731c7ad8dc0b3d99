"""Comparisons among numbers that are known only as balls."""

from collections.abc import Mapping
from typing import Any


class UnseparatedError(Exception):
    """The balls are too wide for a comparison."""


def find_first_maximum(scores: Mapping[int, Any]) -> int:
    """Return the least key with the largest score. Scores are all balls or all rationals.

    Only the maximum must be separated from the other scores, which may tie with each other.
    """
    best_key = max(scores, key=scores.__getitem__)
    best = scores[best_key]
    # A comparison of balls is true only if it holds at all their points.
    if all(key == best_key or (x < best if key < best_key else x <= best) for key, x in scores.items()):
        return best_key
    raise UnseparatedError
