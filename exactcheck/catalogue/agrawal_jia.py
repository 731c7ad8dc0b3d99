"""The least slack under which sampled transitions are optimistic."""

from collections.abc import Sequence

from flint import fmpq, fmpz_mat

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.limits import RATIONAL_WORK, check_work_limit
from exactcheck.language.vocabulary.targets import travel_time
from exactcheck.models import MDP
from exactcheck.numbers import INF, Number
from exactcheck.numbers.rationals import clear_denominators

type Samples = Sequence[Sequence[fmpq]]


@function("least_optimism_slack(M: mdp, Q: list[list[rational_matrix]]) -> real")
def least_optimism_slack(context: Context, model: MDP, samples: Sequence[Sequence[Samples]]) -> Number:
    """The least `delta >= 0` such that, for every target, each pair has a sample `Q[s][a][j]` whose mean
    travel time exceeds that of `M.P[s][a]` by at most `delta`. It may be `inf`."""
    if tuple(map(len, samples)) != model.action_counts or any(
        not rows or len(rows[0]) != model.size or min(map(min, rows)) < 0
        for state in samples
        for rows in state
    ):
        raise UndefinedError(f"Q needs, for each pair of the model, a sample of {model.size} probabilities")
    pairs = [(model.get_dense_row(s, a), rows) for s, x in enumerate(samples) for a, rows in enumerate(x)]
    sample_count = sum(len(rows) for _, rows in pairs)
    check_work_limit(sample_count * model.size * (model.size + RATIONAL_WORK), f"{sample_count:,} samples")
    # There are |S|^2 |A| means of long numbers, so they are compared in integers, with no gcd.
    differences = [
        clear_denominators([q - p for q, p in zip(row, true_row, strict=True)])
        for true_row, rows in pairs
        for row in rows
    ]
    matrix = fmpz_mat([numerators for numerators, _ in differences])
    least = fmpq(0)
    for target in context.iterate_within_limit(range(model.size), model.size, "targets"):
        times = travel_time(context, model, target)
        infinite_states = [s for s, time in enumerate(times) if time is INF]
        numerators, denominator = clear_denominators([x if isinstance(x, fmpq) else fmpq() for x in times])
        means = iter(zip((matrix * fmpz_mat(model.size, 1, numerators)).entries(), differences, strict=True))
        least_numerator, least_denominator = least.p * denominator, least.q
        for true_row, rows in pairs:
            excesses = [
                (mean, scale)
                for row, (mean, (_, scale)) in zip(rows, means, strict=False)
                if not (infinite_states and any(row[s] for s in infinite_states))
            ]
            if infinite_states and any(true_row[s] for s in infinite_states):
                continue
            if not excesses:
                return INF
            if all(mean * least_denominator > least_numerator * scale for mean, scale in excesses):
                least = min(fmpq(mean, scale * denominator) for mean, scale in excesses)
                least_numerator, least_denominator = least.p * denominator, least.q
    return least
