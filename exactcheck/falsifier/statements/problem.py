"""A case as a problem for the scheduler."""

import pickle
from functools import cached_property, lru_cache
from typing import Any

from exactcheck.errors import InputError
from exactcheck.falsifier.engine.batches import Problem
from exactcheck.falsifier.engine.state import SearchState
from exactcheck.falsifier.statements.constants import bound_constant
from exactcheck.falsifier.statements.frontend import StatementFrontEnd
from exactcheck.formats.cases import Case
from exactcheck.language.context import Context
from exactcheck.solvers import find_witness


class StatementProblem(Problem):
    """Each worker unpickles it once, and so builds its front ends once."""

    def __init__(self, case: Case, max_size: int) -> None:
        if not case.statement.claims:
            raise InputError(f"{case.name}: there is no claim to refute; add a [statement.claim] table")
        super().__init__(max_size)
        # A function that the user registered exists only in this process.
        self.case, self.is_local = case, bool(case.statement.user_functions)

    def create_front_end(self, constant: str | None) -> StatementFrontEnd:
        return StatementFrontEnd(self.case, Context(find_witness, self.max_size), constant)

    def run_strategies(self, state: SearchState, exploration_level: float) -> None:
        if state.goal.constant and isinstance(state.front_end, StatementFrontEnd):
            bound_constant(state, state.front_end.statement, state.goal.constant, exploration_level)
        else:
            super().run_strategies(state, exploration_level)

    @cached_property
    def _pickled_arguments(self) -> bytes:
        return pickle.dumps((self.case, self.max_size))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_problem, (self._pickled_arguments,)


@lru_cache(maxsize=4)
def _rebuild_problem(data: bytes) -> StatementProblem:
    return StatementProblem(*pickle.loads(data))
