"""One period of Follow the Perturbed Leader with Laplace noise, in expectation (Kalai and Vempala 2005)."""

from collections.abc import Callable, Sequence
from typing import Any

from flint import arb, fmpq

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.vocabulary.laplace_regions import laplace_mass, require_rate
from exactcheck.numbers import Number, enclose, exp, make_enclosed, sum_numbers, use_precision
from exactcheck.numbers.rationals import compute_dot_product

type Point = tuple[fmpq, ...]

#: The cost of experts is an exact expression while their number times that of the gaps between their totals
#: is at most this. Beyond, the expression would cost far more than its enclosures.
MAX_EXACT_SIZE = 64


def _integrate_experts(
    experts: Sequence[tuple[fmpq, fmpq]], rate: Any, exponential: Callable[[Any], Any]
) -> Any:
    """Integrate the leader's cost over sorted pairs (total, cost), in Numbers or in balls.

    Put z = rate * total. At a perturbed total x, an expert with z < x has density and upper tail exp(z -
    x)/2. Any other has density a u and tail 1 - a u, with a = exp(-z)/2 and u = exp(x). So between
    consecutive z the integrand is a polynomial in u, over a power of u.
    """
    # Over the experts from j on: the product of the tails, and the sum of cost * density * the other tails.
    tails: list[Any] = [1]
    leads: list[Any] = [0]
    terms = []
    for j in reversed(range(len(experts) + 1)):
        if j < len(experts):
            a, cost = exponential(rate * -experts[j][0]) * fmpq(1, 2), experts[j][1]
            shifted = [0, *(a * t for t in tails)]
            leads = [x - a * y + t * cost for x, y, t in zip([*leads, 0], [0, *leads], shifted, strict=True)]
            tails = [x - t for x, t in zip([*tails, 0], shifted, strict=True)]
        ends = [(experts[i][0], sign) for i, sign in ((j, 1), (j - 1, -1)) if 0 <= i < len(experts)]
        if len(ends) == 2 and ends[0][0] == ends[1][0]:
            continue
        passed_total, passed_cost = (sum((x[part] for x in experts[:j]), fmpq(0)) for part in (0, 1))
        for degree, (tail, lead) in enumerate(zip(tails, leads, strict=True)):
            coefficient, slope = (tail * passed_cost + lead) * fmpq(1, 2**j), degree - j
            for end, sign in ends:
                height = coefficient * exponential(rate * (passed_total + slope * end))
                terms.append(height * (fmpq(sign, slope) if slope else rate * (sign * end)))
    return sum(terms)


def _compute_experts_cost(context: Context, pairs: Sequence[tuple[fmpq, fmpq]], rate: Number) -> Number:
    least = min(pairs)[0]
    experts = sorted((past - least, cost) for past, cost in pairs)
    context.consume_steps(10 * len(experts) ** 2)
    if len(experts) * (len({past for past, _ in experts}) - 1) <= MAX_EXACT_SIZE:
        cost: Number = _integrate_experts(experts, rate, exp)
        return cost

    def enclose_cost(bits: int) -> arb:
        # The polynomials alternate in sign, which loses about a bit for each expert.
        bits += len(experts) + 16
        with use_precision(bits):
            return arb(_integrate_experts(experts, enclose(rate, bits), arb.exp))

    return make_enclosed(enclose_cost, f"the expected cost of the leader among {len(experts)} experts")


@function(
    "perturbed_leader_cost(decisions: rational_matrix, c: rational_vector, s: rational_vector, "
    "rate: real, centre: rational_vector) -> real"
)
def perturbed_leader_cost(
    context: Context,
    decisions: tuple[Point, ...],
    past: Point,
    state: Point,
    rate: Number,
    centre: Point | None = None,
) -> Number:
    """The expectation of `d @ s`, where d is the row of `decisions` that minimises `d @ (c + p)` and p is the
    noise of `laplace_mass`. It is an exact sum of exponentials, except that for more than 8 unit vectors and
    no `centre` it may be an enclosure, of any precision. Unit vectors are fast in any dimension, and other
    decisions up to about dimension 5.
    """
    if not decisions or not len(decisions[0]) == len(past) == len(state):
        raise UndefinedError(f"decisions needs rows as long as c ({len(past)}) and s ({len(state)})")
    require_rate(rate)
    # For each distinct decision, its past total and its cost in this period.
    pairs = {d: (compute_dot_product(d, past), compute_dot_product(d, state)) for d in decisions}
    if len(costs := {cost for _, cost in pairs.values()}) == 1:
        return costs.pop()
    if centre is None and all([x for x in d if x] == [1] for d in pairs):
        return _compute_experts_cost(context, list(pairs.values()), rate)
    # The masses sum to 1, so one is not needed: that of the unperturbed leader, which may be nearly all.
    _, base = min(pairs.values(), key=lambda pair: pair[0])
    terms: list[Number] = [base]
    for d in context.iterate_within_limit(pairs, len(pairs), "decisions"):
        if excess := pairs[d][1] - base:
            rows = [tuple(a - b for a, b in zip(d, other, strict=True)) for other in pairs if other != d]
            limits = [-compute_dot_product(row, past) for row in rows]
            terms.append(excess * laplace_mass(context, rows, limits, rate, centre))
    return sum_numbers(terms)
