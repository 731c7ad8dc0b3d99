"""Assertions that use exact results as test oracles.

The Hypothesis strategies are in `exactcheck.testing.strategies`, and the pytest plugin is
`exactcheck.testing.plugin`. Neither is imported here, so the assertions need no test framework.
"""

from exactcheck.testing.numerical import assert_close, assert_optimal
from exactcheck.testing.verdicts import assert_holds, assert_refuted

__all__ = ["assert_close", "assert_holds", "assert_optimal", "assert_refuted"]
