"""Helpers for tests of the search. They limit tries, not seconds, so results do not depend on the machine."""

from random import Random

from exactcheck.falsifier.engine.state import SearchState
from exactcheck.falsifier.engine.statistics import Goal
from exactcheck.falsifier.scheduler import Budget
from exactcheck.falsifier.statements.problem import StatementProblem
from exactcheck.falsifier.statements.search import SearchConstraints, search_case
from exactcheck.formats.cases import read_case
from exactcheck.runtime.watchdog import Watchdog

POSITIVE = "real in (0, inf)"


def make_case(given, claim, assume=(), instance=None, **tables):
    """`assume` is a table, or a list of hypotheses that get the names h0, h1, ..."""
    assume = assume if isinstance(assume, dict) else {f"h{i}": text for i, text in enumerate(assume)}
    statement = {"given": given, "assume": assume, "claim": {"claim": claim}, **tables}
    return read_case({"statement": statement, "instance": instance or {}})


def run_search(case, tries=5_000, seed=0, **constraints):
    return search_case(case, Budget(tries=tries, seed=seed, workers=0), SearchConstraints(**constraints))


def find_counterexample(case, **options):
    """Return the shrunk counterexample as the text of a case's instance."""
    result = run_search(case, **options)
    assert result.verdict == "refuted"
    assert result.statistics.error is None
    return result.counterexample.case.instance


def create_state(case, seed=0):
    space = StatementProblem(case, 10**6).get_space()
    return SearchState(space, Goal(case.drop), Random(seed), 10**9, Watchdog(), 10**6)
