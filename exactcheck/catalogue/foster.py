"""Inverse gap weighting (Foster and Rakhlin, Foundations of Reinforcement Learning, 2023)."""

from itertools import groupby

from exactcheck.errors import UndefinedError
from exactcheck.language.functions import function
from exactcheck.language.trace import format_value
from exactcheck.language.vocabulary.arithmetic import check_root_limit
from exactcheck.language.vocabulary.matrix_limits import list_row_bits
from exactcheck.numbers import INF, Number, compute_spectrum


@function("igw_normaliser(fhat: vector, t: real) -> real")
def igw_normaliser(estimates: tuple[Number, ...], t: Number) -> Number:
    """The `lam` in [1, len(fhat)] at which the inverse gap weights 1 / (lam + 2 t (max(fhat) - fhat[a])) sum
    to 1, as an exact number.
    """
    if not (estimates and 0 <= t < INF and all(-INF < x < INF for x in estimates)):
        actual = format_value((estimates, t))
        raise UndefinedError(f"fhat must be finite and not empty, and t >= 0; got {actual}")
    best = max(estimates)
    # The sum of the weights so far is 1 - excess / denominator, both monic polynomials in lam.
    excess: list[Number] = [1]
    denominator: list[Number] = [1]
    poles = [(2 * t * (best - estimate), len(list(equal))) for estimate, equal in groupby(sorted(estimates))]
    check_root_limit(len(poles), len(poles) * (1 + max(list_row_bits([[shift for shift, _ in poles]]))))
    for shift, arms in poles:
        pairs = zip(_multiply_by_linear(excess, shift), [*denominator, 0], strict=True)
        excess = [x - arms * y for x, y in pairs]
        denominator = _multiply_by_linear(denominator, shift)
    # The last pole is at 0, and beyond it the sum falls from infinity to 0: it is 1 at the largest root only.
    # One more root lies between each two poles, so all are real.
    return compute_spectrum(excess)[-1]


def _multiply_by_linear(coefficients: list[Number], shift: Number) -> list[Number]:
    """Multiply a polynomial in lam, with ascending coefficients, by lam + shift."""
    return [shift * x + y for x, y in zip([*coefficients, 0], [0, *coefficients], strict=True)]
