"""The evaluation rules of Lean constants, with the lemmas that prove their results."""

from exactcheck.lean.frontend.rules import analysis, arithmetic, finsets, logic, matrices, order
from exactcheck.lean.frontend.rules.registry import RULES, Rule

__all__ = ["RULES", "Rule", "analysis", "arithmetic", "finsets", "logic", "matrices", "order"]
