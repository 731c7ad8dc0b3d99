"""Hypothesis strategies for exact models and instances, drawn by the generators of `search`.

They favour what breaks solvers: ties, zeros, deterministic rows, repeated actions and unreachable states.
"""

from collections.abc import Iterable
from dataclasses import replace
from random import Random
from typing import Any

from hypothesis import reject
from hypothesis import strategies as st

from exactcheck.api.conversion import to_python_value
from exactcheck.api.models import MDP, SSP, Averager
from exactcheck.api.statements import Subject, Table, build_case
from exactcheck.api.user_functions import UserFunctions
from exactcheck.errors import EvaluationError, InputError
from exactcheck.falsifier.engine.generation import SizeBounds, ValueGenerator
from exactcheck.falsifier.engine.sampling import sample_profile
from exactcheck.falsifier.engine.space import SearchSpace
from exactcheck.falsifier.statements.frontend import StatementFrontEnd
from exactcheck.falsifier.statements.models import sample_model
from exactcheck.interop.values import read_numbers
from exactcheck.language.context import Context
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.membership import require_variable
from exactcheck.language.verdicts import Status
from exactcheck.models.rows import require_rationals
from exactcheck.solvers import find_witness
from exactcheck.verifier.verdicts import evaluate_formula

_EXPLORATION_LEVEL = 0.3
#: The number of instances to draw before the example is rejected.
_MAX_ATTEMPTS = 50
_MAX_INSTANCE_SIZE = 20_000


def _make_model_strategy(
    kind: str, states: tuple[int, int], actions: tuple[int, int], numbers: Iterable[Any] | None
) -> st.SearchStrategy[Any]:
    for name, (minimum, maximum) in (("states", states), ("actions", actions)):
        if not 1 <= minimum <= maximum:
            raise InputError(f"expected 1 <= min_{name} <= max_{name}, got {minimum} and {maximum}")
    allowed = () if numbers is None else require_rationals(read_numbers(numbers, "rewards"), "rewards")
    if numbers is not None and not allowed:
        raise InputError(f"rewards or costs must have at least one value, got {numbers!r}")

    def build_model(counts: list[int], rng: Random) -> Any:
        profile = sample_profile(rng, _EXPLORATION_LEVEL)
        profile = replace(profile, numbers=allowed or profile.numbers)
        return to_python_value(sample_model(rng, profile, kind, counts))

    counts = st.lists(st.integers(*actions), min_size=states[0], max_size=states[1])
    return st.builds(build_model, counts, st.randoms(use_true_random=False))


def mdps(
    min_states: int = 1,
    max_states: int = 4,
    min_actions: int = 1,
    max_actions: int = 3,
    rewards: Iterable[Any] | None = None,
) -> st.SearchStrategy[MDP]:
    """MDPs whose rewards are among `rewards`, or else of any sign and scale."""
    return _make_model_strategy("mdp", (min_states, max_states), (min_actions, max_actions), rewards)


def ssps(
    min_states: int = 1,
    max_states: int = 4,
    min_actions: int = 1,
    max_actions: int = 3,
    costs: Iterable[Any] | None = None,
) -> st.SearchStrategy[SSP]:
    """Shortest-path problems, in which the goal need not be reachable."""
    return _make_model_strategy("ssp", (min_states, max_states), (min_actions, max_actions), costs)


def averagers(min_states: int = 1, max_states: int = 4) -> st.SearchStrategy[Averager]:
    return _make_model_strategy("averager", (min_states, max_states), (1, 1), None)


def policies(model: MDP | SSP) -> st.SearchStrategy[tuple[int, ...]]:
    """The deterministic policies of `model`."""
    if model.numbering:
        return st.tuples(*map(st.sampled_from, model.numbering.actions))
    return st.tuples(*(st.integers(0, count - 1) for count in model.action_counts))


def instances(
    subject: Subject,
    instance: Table | None = None,
    *,
    drop: str | Iterable[str] = (),
    functions: UserFunctions = (),
) -> st.SearchStrategy[dict[str, Any]]:
    """Instances that satisfy the hypotheses of a statement, and agree with `instance`.

    They come from rejection sampling, so hypotheses that rarely hold need `exactcheck.search` instead.
    """
    case = build_case(subject, instance, drop, functions)
    statement, space = case.statement, SearchSpace(StatementFrontEnd(case, Context(find_witness)))
    hypotheses = [formula for name, formula in statement.hypotheses.items() if name not in case.drop]

    def sample_instance(rng: Random) -> dict[str, Any] | None:
        context = Context(find_witness, _MAX_INSTANCE_SIZE)
        try:
            evaluation = space.front_end.evaluate_candidate(dict(space.fixed), _MAX_INSTANCE_SIZE, {})
            profile = sample_profile(rng, _EXPLORATION_LEVEL, space.front_end.literals)
            values = space.generate_candidate(ValueGenerator(evaluation, rng, profile, SizeBounds())).values
            evaluator = Evaluator(statement, values, context)
            for name in values:
                require_variable(evaluator, name)
        except EvaluationError, InputError:
            return None
        if any(evaluate_formula(evaluator, formula).status != Status.HOLDS for formula in hypotheses):
            return None
        variable_types = statement.declarations.variables
        return {name: to_python_value(values[name], variable_types[name]) for name in statement.variables}

    def draw_instance(rng: Random) -> dict[str, Any]:
        # Hypothesis shrinks the first attempt. The others share one seed, to keep the choice sequence short.
        if (sample := sample_instance(rng)) is not None:
            return sample
        retry_rng = Random(rng.getrandbits(32))
        for _ in range(_MAX_ATTEMPTS):
            if (sample := sample_instance(retry_rng)) is not None:
                return sample
        return reject()

    return st.builds(draw_instance, st.randoms(use_true_random=False))
