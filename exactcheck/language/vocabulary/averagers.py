"""Fitted value iteration with an averager (Gordon 1995). F is `fit`, and T is `backup`."""

from functools import lru_cache

from flint import fmpq_mat

from exactcheck.errors import UndefinedError
from exactcheck.kernel.linear_program import to_sparse_row
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.vocabulary import shortest_paths
from exactcheck.language.vocabulary.backups import Vector, require_state_vector
from exactcheck.language.vocabulary.matrix_limits import check_product_limits
from exactcheck.models import SSP, Averager
from exactcheck.models.rows import compute_mean, to_dense_row
from exactcheck.numbers import sum_numbers


@function(
    "fit(A: averager, V: vector) -> vector", definition="[A.b[y] * A.k[y] + A.B[y] @ V for y in states(A)]"
)
def fit(averager: Averager, values: Vector) -> Vector:
    """The averager's map: `A.b[y] * A.k[y] + A.B[y] @ V` at each state `y`."""
    require_state_vector(values, averager.size)
    terms = zip(averager.b, averager.k, _compute_weighted_sums(averager, values), strict=True)
    return tuple(b * k + weighted_sum for b, k, weighted_sum in terms)


def _compute_weighted_sums(averager: Averager, values: Vector) -> Vector:
    return tuple(sum_numbers([w * v for w, v in zip(row, values, strict=True) if w]) for row in averager.B)


@function("derived_model(M: ssp, A: averager) -> ssp")
@lru_cache(maxsize=1)  # Claims about one pair share the result, and with it the cached hash.
def derived_model(model: SSP, averager: Averager) -> SSP:
    """The problem whose backup is `backup(M, fit(A, V))`. It has the transitions `P[x][a] @ A.B`, and
    adds to each cost the mean of `A.b[y] * A.k[y]` over the successors `y`."""
    if averager.size != model.size:
        raise UndefinedError(f"the averager has {averager.size} states, but the model has {model.size}")
    pair_count = sum(map(len, model.rows))
    check_product_limits(averager.B[:1], averager.B, pair_count)
    weights = fmpq_mat([list(row) for row in averager.B])
    constants = [b * k for b, k in zip(averager.b, averager.k, strict=True)]
    rows, costs = [], []
    for choices, action_costs in zip(model.rows, model.costs, strict=True):
        product = fmpq_mat([list(to_dense_row(row, model.size)) for row in choices]) * weights
        rows.append(tuple(map(to_sparse_row, product.tolist())))
        pairs = zip(choices, action_costs, strict=True)
        costs.append(tuple(cost + compute_mean(row, constants) for row, cost in pairs))
    return SSP(tuple(rows), tuple(costs))


def _explain_backup_after_fit(context: Context, model: SSP, averager: Averager) -> str:
    reason = shortest_paths.explain_convergence(context, derived_model(model, averager))
    return f"in the derived model, {reason}"


@function("backup_after_fit_converges(M: ssp, A: averager) -> bool", explains=_explain_backup_after_fit)
def backup_after_fit_converges(context: Context, model: SSP, averager: Averager) -> bool:
    """Whether repeating `V = backup(M, fit(A, V))` converges from every initial guess."""
    return shortest_paths.value_iteration_converges(context, derived_model(model, averager))


def _explain_fit_after_backup(context: Context, model: SSP, averager: Averager) -> str:
    rates = _compute_weighted_sums(averager, shortest_paths.growth(context, derived_model(model, averager)))
    if any(rates):
        return shortest_paths.describe_drift(rates)
    return _explain_backup_after_fit(context, model, averager)


@function("fit_after_backup_converges(M: ssp, A: averager) -> bool", explains=_explain_fit_after_backup)
def fit_after_backup_converges(context: Context, model: SSP, averager: Averager) -> bool:
    """Whether repeating `V = fit(A, backup(M, V))` converges from every initial guess."""
    # (F T)^(k+1) = F (T F)^k T and (T F)^(k+1) = T (F T)^k F, and both maps are continuous.
    return backup_after_fit_converges(context, model, averager)
