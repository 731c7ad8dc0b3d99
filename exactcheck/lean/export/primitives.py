"""The quantities that the prelude defines by a limit or a property, and their witnesses.

Each is a built-in function of lowered statements. A call computes the witness in the form that the
prelude's evaluator checks, and records it under its arguments.
"""

from collections.abc import Callable, Sequence

from flint import fmpq, fmpq_mat

from exactcheck.errors import UndefinedError
from exactcheck.kernel.bellman import Discounted, Reachability, TravelTime
from exactcheck.kernel.gain import GainEquations
from exactcheck.language.context import Context
from exactcheck.language.functions import Function
from exactcheck.language.types import Value
from exactcheck.language.vocabulary import average, chains, games, linear_algebra, shortest_paths
from exactcheck.language.vocabulary.arithmetic import gcd
from exactcheck.lean.export import convergence
from exactcheck.lean.export.convergence import Table, Vector, compute_lifted_potential
from exactcheck.lean.export.kinds import flatten_array
from exactcheck.models import MDP, SSP
from exactcheck.models.rows import ONE, ZERO, compute_mean
from exactcheck.numbers import Infinity, Real

Rows = Sequence[Table]
#: The value of a quantity, and the vectors that certify it.
Certified = tuple[Value, Table]

_MODEL = "P: list[list[rational_vector]], r: list[rational_vector]"


def _make_zero_rewards(rows: Rows) -> Table:
    return [[ZERO] * len(choices) for choices in rows]


def _certify_discounted_value(context: Context, rows: Rows, rewards: Table, gamma: fmpq) -> Certified:
    values: Value = context.answer_query(Discounted(MDP.from_rows(rows, rewards), gamma)).values
    return values, [values]


def _certify_hitting_time(context: Context, rows: Rows, target: int) -> Certified:
    model = MDP.from_rows(rows, _make_zero_rewards(rows))
    times = context.answer_query(TravelTime(model, target)).values
    reached: Value = context.answer_query(Reachability(model, (target,), True)).values
    missed = [ONE - probability for probability in reached]
    finite = [time if isinstance(time, fmpq) else ZERO for time in times]
    # An action that may miss the target must score no better than the optimal ones.
    risks = [
        (time, compute_mean(row, missed))
        for time, choices in zip(finite, model.rows, strict=True)
        for row in choices
    ]
    penalty = max((time / risk for time, risk in risks if risk), default=ZERO)
    lower_bounds = [time + penalty * risk for time, risk in zip(finite, missed, strict=True)]
    return times, [lower_bounds, missed, [1 - 1 / max(ONE, *lower_bounds)]]


def _compute_max_norm(*vectors: Vector) -> Vector:
    return [max(abs(entry) for vector in vectors for entry in vector)]


def _certify_average_reward(context: Context, rows: Rows, rewards: Table) -> Certified:
    """Rows may be substochastic. The missing mass goes to an absorbing state with reward 0."""
    gain, potential = compute_lifted_potential(context, SSP.from_rows(rows, rewards), maximize=True)
    return tuple(gain), [gain, potential, _compute_max_norm(potential)]


def _certify_cesaro_bias(context: Context, rows: Rows, rewards: Table) -> Certified:
    chain = MDP.from_rows(rows, rewards)
    gain = context.answer_query(GainEquations(chain, True)).gain
    bias: Value = average.policy_bias(context, chain, (0,) * chain.size)
    second = context.answer_query(GainEquations(MDP.from_rows(rows, [[h] for h in bias]), True)).potential
    return bias, [gain, bias, _compute_max_norm(bias, second), second]


def _certify_all_proper(context: Context, rows: Rows) -> Certified:
    model = SSP.from_rows(rows, _make_zero_rewards(rows))
    if shortest_paths.all_proper(context, model):
        weights = convergence.compute_longest_times(context, model)
        return True, [weights, [1 - 1 / max(weights)]]
    in_trap = [fmpq(not isinstance(layer, int)) for layer in shortest_paths.layers(context, model)]
    trap_masses = [[compute_mean(row, in_trap) for row in choices] for choices in model.rows]
    return False, [in_trap, [fmpq(masses.index(max(masses))) for masses in trap_masses]]


def _certify_convergence(context: Context, *tables: Value) -> Certified:
    stages = [SSP.from_rows(rows, costs) for rows, costs in zip(tables[::2], tables[1::2], strict=True)]
    return convergence.certify_convergence(context, stages)


def _certify_inverse(context: Context, matrix: Value) -> Certified:
    """For a singular matrix, return Mathlib's junk value 0, with a left null vector as the witness."""
    if linear_algebra.rank(matrix) == len(matrix):
        inverse: Value = linear_algebra.inverse(matrix)
        return inverse, inverse
    null: Value = linear_algebra.null_space(linear_algebra.transpose(matrix))
    return ((0,) * len(matrix),) * len(matrix), null[:1]


def _certify_stationary(context: Context, matrix: Table) -> Certified:
    distribution: Value = chains.stationary(matrix)
    shifted = fmpq_mat([[int(s == t) - p + 1 for t, p in enumerate(row)] for s, row in enumerate(matrix)])
    return distribution, [distribution, *shifted.inv().tolist()]


def _certify_nonnegative_form(context: Context, matrix: Table) -> Certified:
    """Compute an LDLᵀ factorization. The quadratic form has the value `residual[i][i]` at `basis[i]`."""
    size = len(matrix)
    residual = [list(row) for row in matrix]
    basis = [[fmpq(i == j) for j in range(size)] for i in range(size)]
    weights, factors = [], []
    for k in range(size):
        pivot, row = residual[k][k], list(residual[k])
        if pivot < 0:
            return False, [basis[k]]
        if not pivot and any(row):
            j = next(j for j, entry in enumerate(row) if entry)
            step = -(residual[j][j] + 1) / (2 * row[j])
            return False, [[step * x + y for x, y in zip(basis[k], basis[j], strict=True)]]
        weights.append(pivot)
        factors.append([entry / pivot if entry else ZERO for entry in row])
        for i in range(k + 1, size):
            residual[i] = [x - factors[k][i] * y for x, y in zip(residual[i], row, strict=True)]
            basis[i] = [x - factors[k][i] * y for x, y in zip(basis[i], basis[k], strict=True)]
    return True, [weights, *factors]


def _certify_game_value(context: Context, matrix: Value) -> Certified:
    game = games.matrix_game(context, matrix)
    return game["value"], [game["row"], game["column"], [game["value"]]]


def _require_precondition(condition: bool, value: Value) -> Value:
    if not condition:
        raise UndefinedError("a precondition of its definition in Lean is not met")
    return value


def is_builtin(function: Function) -> bool:
    """False for a function that the user registered, even under the name of a built-in."""
    return function.implementation.__module__.startswith("exactcheck.")


def _require_finite(number: Value) -> Value:
    if isinstance(number, Infinity):
        raise UndefinedError(f"sqrt, exp, log and powers are exported for finite numbers only, got {number}")
    return number


#: The identity on finite numbers. It guards the operands that the translation narrows from `Ext K` to `K`.
REQUIRE_FINITE = Function("requireFinite(x: N) -> N", _require_finite)
_CERTIFIED: dict[str, Callable[..., Certified]] = {
    f"discountedValue({_MODEL}, gamma: rational) -> vector": _certify_discounted_value,
    "hittingTime(P: list[list[rational_vector]], target: nat) -> vector": _certify_hitting_time,
    f"averageReward({_MODEL}) -> vector": _certify_average_reward,
    f"cesaroBias({_MODEL}) -> vector": _certify_cesaro_bias,
    "AllProper(P: list[list[rational_vector]]) -> bool": _certify_all_proper,
    f"IterationConverges({_MODEL}) -> bool": _certify_convergence,
    f"AlternationConverges({_MODEL}, Q: list[list[rational_vector]], s: list[rational_vector]) -> bool": (
        _certify_convergence
    ),
    "matrixInverse(A: rational_matrix) -> matrix": _certify_inverse,
    "gameValue(A: rational_matrix) -> real": _certify_game_value,
    "stationaryLaw(P: rational_matrix) -> vector": _certify_stationary,
    "NonnegativeForm(A: rational_matrix) -> bool": _certify_nonnegative_form,
}
CERTIFIED_NAMES = tuple(declaration.partition("(")[0] for declaration in _CERTIFIED)
_UNCERTIFIED = (
    Function("provided(condition: bool, x: T) -> T", _require_precondition),
    Function("determinant(A: rational_matrix) -> real", linear_algebra.det),
    Function("greatestDivisor(a: int, b: int) -> nat", lambda a, b: gcd((a, b))),
    Function("IsRational(x: real) -> bool", lambda x: not isinstance(x, Real)),
)


class WitnessRecorder:
    def __init__(self) -> None:
        #: The result of each certified primitive for each tuple of arguments that it was called with.
        self._calls: dict[str, dict[Value, Certified]] = {name: {} for name in CERTIFIED_NAMES}

    def list_functions(self) -> list[Function]:
        recorders = map(self._make_recorder, CERTIFIED_NAMES, _CERTIFIED.values(), strict=True)
        return [*_UNCERTIFIED, *map(Function, _CERTIFIED, recorders, strict=True)]

    def _make_recorder(self, name: str, certify: Callable[..., Certified]) -> Callable[..., Value]:
        def record_call(context: Context, *arguments: Value) -> Value:
            if arguments not in self._calls[name]:
                self._calls[name][arguments] = certify(context, *arguments)
            return self._calls[name][arguments][0]

        return record_call

    def list_witnesses(self, name: str) -> list[tuple[Vector, Table]]:
        """List each witness of the primitive `name` with its key, which is the flattened arguments."""
        calls = self._calls[name].items()
        return [(list(map(fmpq, flatten_array(key))), witness) for key, (_, witness) in calls]
