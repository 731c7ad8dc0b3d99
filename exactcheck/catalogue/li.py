"""The conservative planner and plug-in evaluation with a generative model (Li, Wei, Chi and Chen 2024)."""

from collections.abc import Sequence
from itertools import pairwise, product
from math import isqrt, prod

from flint import arb, fmpq, fmpq_mat

from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.limits import check_work_limit, count_words
from exactcheck.language.trace import format_value
from exactcheck.language.vocabulary.discounted import optimal_policy, optimal_value
from exactcheck.language.vocabulary.lists import count_combinations
from exactcheck.language.vocabulary.models import chain, chain_rewards
from exactcheck.language.vocabulary.probability import Counts, Law, count_vectors, measure_count_tables
from exactcheck.models import MDP
from exactcheck.models.policies import Policy
from exactcheck.models.rows import abbreviate_value
from exactcheck.numbers import Number, compute_bounds, divide, exp, make_enclosed, sum_numbers, use_precision

#: For each state, the least and the largest count of each successor.
type Box = list[list[tuple[int, int]]]
type GapLaw = list[tuple[fmpq, Number]]
type Vector = Sequence[fmpq]

#: A tail bound of exp(-x) is computed up to this x.
MAX_EXPONENT = 256
#: This many count vectors are compared with a value in about the time of one linear solve.
BATCH_SIZE = 32


@function("absorbing_mdp(M: mdp, s: nat, a: nat, u: rational) -> mdp")
def absorbing_mdp(model: MDP, state: int, action: int, reward: fmpq) -> MDP:
    """`M` with one change: action `a` in state `s` returns to `s` with probability 1 and pays `u`."""
    if state >= model.size or action >= model.action_counts[state]:
        raise UndefinedError(f"M has no action {abbreviate_value(action)} in state {abbreviate_value(state)}")
    rows, rewards = list(model.rows), list(model.rewards)
    rows[state] = (*rows[state][:action], ((state, fmpq(1)),), *rows[state][action + 1 :])
    rewards[state] = (*rewards[state][:action], reward, *rewards[state][action + 1 :])
    return MDP.from_valid_rows(tuple(rows), tuple(rewards))


def _require_sampling(context: Context, model: MDP, gamma: fmpq, n: int) -> None:
    if not (0 <= gamma < 1 and n >= 1):
        raise UndefinedError(f"sampling needs 0 <= gamma < 1 and N >= 1, got {format_value((gamma, n))}")
    context.check_array_size(sum(model.action_counts) * model.size)  # The rows are made dense.


def _check_solve_limit(model: MDP, gamma: fmpq, n: int, solve_count: int) -> None:
    bits = n.bit_length() + gamma.height_bits()
    work = model.size**2 * count_words(model.size * bits) * count_words(bits) + model.size**3
    check_work_limit(solve_count * work, f"empirical values of {model.size:,} states with {bits:,} bits")


def _solve_values(counts: Sequence[Sequence[int | fmpq]], rewards: Vector, scale: fmpq) -> list[fmpq]:
    """Solve V = rewards + scale * counts V, where `scale` is the discount over the sample size."""
    system = fmpq_mat([list(row) for row in counts]) * -scale
    for state in range(len(rewards)):
        system[state, state] += 1
    values: list[fmpq] = system.solve(fmpq_mat(len(rewards), 1, rewards)).entries()
    return values


# The law of the planner's output


class _PairSamples:
    """The law of the successor counts of one state-action pair."""

    def __init__(self, law: Law[Counts], reward: fmpq, scale: fmpq) -> None:
        self.law, self.reward = law, reward
        self.discounted_rows = fmpq_mat([list(counts) for counts, _ in law]) * scale

    def compute_gap_law(self, values: fmpq_mat, state_value: fmpq) -> GapLaw:
        """Compute the law of V(s) - Qhat(s, a), for a given V."""
        offset = state_value - self.reward
        futures = (self.discounted_rows * values).entries()
        return [(offset - future, mass) for future, (_, mass) in zip(futures, self.law, strict=True)]


def _compute_action_law(earlier: Sequence[GapLaw], sigma: Number) -> list[tuple[int, Number]]:
    """For each action, compute the probability that it is the first with a gap below `sigma` and that the
    action after `earlier` is the first greedy one. `earlier` holds the positive part of each gap's law.
    """
    near = [sum_numbers(mass for gap, mass in gaps if gap < sigma) for gaps in earlier]
    far = [sum_numbers(mass for gap, mass in gaps if gap >= sigma) for gaps in earlier]
    either = [a + b for a, b in zip(near, far, strict=True)]
    masses = [prod([*far[:action], near[action], *either[action + 1 :]]) for action in range(len(earlier))]
    return [(action, mass) for action, mass in enumerate([*masses, prod(far)]) if mass != 0]


def _add_outputs(
    context: Context,
    law: dict[Policy, Number],
    pairs: Sequence[Sequence[_PairSamples]],
    greedy: Policy,
    values: list[fmpq],
    mass: Number,
    xi: Number,
) -> None:
    """Add to `law` the outputs on the data with optimal `values` and first greedy policy `greedy`.

    `mass` is the probability of the rows of `greedy`, which gave `values`. Each other row only has to leave a
    nonnegative gap, and a positive one if it comes before the greedy action.
    """
    column = fmpq_mat(len(values), 1, values)
    earlier = []
    for choices, action, value in zip(pairs, greedy, values, strict=True):
        for pair in choices[action + 1 :]:
            mass = mass * sum_numbers([p for gap, p in pair.compute_gap_law(column, value) if gap >= 0])
        gap_laws = (pair.compute_gap_law(column, value) for pair in choices[:action])
        positive = [[(gap, p) for gap, p in gap_law if gap > 0] for gap_law in gap_laws]
        if mass == 0 or not all(positive):
            return
        earlier.append(positive)
    # The output is constant between consecutive gaps, up to and including the larger one.
    cuts: list[Number] = [0]
    cuts += sorted(gap for state in earlier for gaps in state for gap, _ in gaps if gap < xi)
    for low, high in pairwise([*cuts, xi]):
        if low < high:
            interval_mass = mass * divide(high - low, xi)
            action_laws = [_compute_action_law(state, high) for state in earlier]
            count = count_combinations(map(len, action_laws))
            context.check_size_limit(count, "policies that the planner may return")
            context.consume_steps(count * len(earlier) // 8)
            for choice in product(*action_laws):
                policy = tuple(action for action, _ in choice)
                law[policy] = law.get(policy, 0) + prod((p for _, p in choice), start=interval_mass)


@function("conservative_planner_law(M: mdp, gamma: rational, N: nat, xi: real) -> list[(policy, real)]")
def conservative_planner_law(context: Context, model: MDP, gamma: fmpq, n: int, xi: Number) -> Law[Policy]:
    """The exact law of the conservative planner's policy, as pairs (policy, probability). The planner draws
    `N` next states for each state-action pair and a threshold sigma uniform on (0, `xi`). In each state it
    plays the first action whose optimal Q-value in the empirical MDP is less than sigma below the best.
    """
    _require_sampling(context, model, gamma, n)
    if not xi > 0:
        raise UndefinedError(f"the planner's threshold needs xi > 0, got {format_value(xi)}")
    # Every table has one first greedy policy, whose rows alone fix the optimal value. Given those rows the
    # others are independent, so only they are enumerated jointly.
    candidate_actions = _find_candidate_actions(context, model, gamma)
    dense = [[model.get_dense_row(s, a) for a in range(count)] for s, count in enumerate(model.action_counts)]
    sizes = [[measure_count_tables(n, [row])[0] for row in rows] for rows in dense]
    candidates = zip(sizes, candidate_actions, strict=True)
    size = count_combinations(sum(row[a] for a in actions) for row, actions in candidates)
    context.check_size_limit(size, "empirical policy values")
    batch_count = size * sum(map(sum, sizes)) // BATCH_SIZE
    context.check_size_limit(batch_count, f"batches of {BATCH_SIZE} count vectors")
    _check_solve_limit(model, gamma, n, size)
    pairs = [
        [_PairSamples(count_vectors(context, n, dense[s][a]), r, gamma / n) for a, r in enumerate(rewards)]
        for s, rewards in enumerate(model.rewards)
    ]
    options = [
        [(a, counts, mass) for a in actions for counts, mass in choices[a].law]
        for choices, actions in zip(pairs, candidate_actions, strict=True)
    ]
    law: dict[Policy, Number] = {}
    for choice in context.iterate_within_limit(product(*options), size, "empirical policy values"):
        greedy, counts, masses = zip(*choice, strict=True)
        rewards = [model.rewards[s][a] for s, a in enumerate(greedy)]
        values = _solve_values(counts, rewards, gamma / n)
        _add_outputs(context, law, pairs, greedy, values, prod(masses), xi)
    return tuple((policy, law[policy]) for policy in sorted(law))


def _find_candidate_actions(context: Context, model: MDP, gamma: fmpq) -> list[list[int]]:
    """For each state, list a superset of the actions that are greedy in some empirical model.

    An empirical row stays on the support of the true one. So the empirical optimal value is at most that of
    an agent who also picks the successor, and at least that of any one policy whose successors an opponent
    picks.
    """

    def solve_relaxation(actions: Sequence[Sequence[int]], sign: int) -> tuple[Number, ...]:
        moves = [[(a, t) for a in allowed for t, _ in model.rows[s][a]] for s, allowed in enumerate(actions)]
        rows = [[{t: 1} for _, t in choices] for choices in moves]
        rewards = [[sign * model.rewards[s][a] for a, _ in choices] for s, choices in enumerate(moves)]
        return tuple(sign * value for value in optimal_value(context, MDP.from_rows(rows, rewards), gamma))

    highest = solve_relaxation([range(count) for count in model.action_counts], 1)
    lowest = solve_relaxation([[action] for action in optimal_policy(context, model, gamma)], -1)
    return [
        [a for a, row in enumerate(rows) if any(rewards[a] + gamma * highest[t] >= low for t, _ in row)]
        for rows, rewards, low in zip(model.rows, model.rewards, lowest, strict=True)
    ]


# The error of plug-in evaluation


def _compute_extreme_value(box: Box, rewards: Vector, n: int, gamma: fmpq, sign: int) -> list[fmpq]:
    """Compute the largest (`sign` 1) or least (-1) value of each state over the count tables in the box.

    This is policy iteration with count vectors for actions (Iyengar 2005). The values improve strictly until
    they solve the optimality equation, and the box is finite.
    """
    values, previous = list(rewards), None
    while True:
        order = sorted(range(len(values)), key=lambda state: -sign * values[state])
        table = []
        for ranges in box:
            counts = [low for low, _ in ranges]
            remaining = n - sum(counts)
            for state in order:
                extra = min(remaining, ranges[state][1] - counts[state])
                counts[state] += extra
                remaining -= extra
            table.append(counts)
        values = _solve_values(table, rewards, gamma / n)
        if values == previous:
            return values
        previous = values


def _build_bernstein_box(rows: Sequence[Vector], n: int, exponent: int) -> tuple[Box, int]:
    """Return a box around the mean counts, and the number of its faces that a sample can cross.

    By Bernstein's inequality a count exceeds its mean by more than sqrt(2 n p (1 - p) x) + 2x/3 with
    probability at most exp(-x), and likewise below.
    """
    box, faces = [], 0
    for row in rows:
        ranges = []
        for p in row:
            if p in (0, 1):
                ranges.append((int(n * p),) * 2)
                continue
            radius = isqrt(int((2 * n * p * (1 - p) * exponent).ceil())) + 1 + fmpq(2 * exponent, 3)
            low, high = max(int((n * p - radius).ceil()), 0), min(int((n * p + radius).floor()), n)
            ranges.append((low, high))
            faces += (low > 0) + (high < n)
        box.append(ranges)
    return box, faces


def _bound_error_tail(
    rows: Sequence[Vector], rewards: Vector, gamma: fmpq, n: int, tolerance: Number
) -> fmpq:
    """Bound the probability of an error above `tolerance` by the mass outside a box without one."""
    true_values = _solve_values(rows, rewards, gamma)
    mass = fmpq(1)
    safe, unsafe = 0, MAX_EXPONENT + 1
    while unsafe - safe > 1:
        exponent = (safe + unsafe) // 2
        box, faces = _build_bernstein_box(rows, n, exponent)
        extremes = (_compute_extreme_value(box, rewards, n, gamma, sign) for sign in (1, -1))
        if all(_compute_distance(values, true_values) <= tolerance for values in extremes):
            safe, mass = exponent, min(mass, faces * compute_bounds(exp(-exponent))[1])
        else:
            unsafe = exponent
    return mass


def _compute_distance(first: Vector, second: Vector) -> fmpq:
    return max(abs(a - b) for a, b in zip(first, second, strict=True))


@function("evaluation_error_tail(M: mdp, pi: policy, gamma: rational, N: nat, b: real) -> real")
def evaluation_error_tail(
    context: Context, model: MDP, policy: Policy, gamma: fmpq, n: int, tolerance: Number
) -> Number:
    """The probability that the value of `pi` in the empirical MDP, built from `N` next states for each pair,
    differs from its true value by more than `b` in some state. It is exact when the count tables can be
    listed. Otherwise it is enclosed between 0 and the mass outside a box of counts in which no table has such
    an error.
    """
    _require_sampling(context, model, gamma, n)
    rows, rewards = chain(context, model, policy), chain_rewards(model, policy)
    # The bisection runs policy iteration twice for each of 9 boxes.
    _check_solve_limit(model, gamma, n, 64)
    mass = _bound_error_tail(rows, rewards, gamma, n, tolerance)
    if mass == 0:
        return 0
    tables, blocks = measure_count_tables(n, rows)
    cost = tables * (model.size**2 + blocks)
    if cost > context.max_size and mass < 1:
        context.add_note(
            "the count tables are too many to list, so the failure probability is only bounded from above; "
            "raise --max-size for its exact value"
        )
        with use_precision(53):
            ball = arb(0).union(arb(mass))
        return make_enclosed(lambda _: ball, "the probability of an evaluation error")
    context.check_size_limit(cost, "entries in the count tables and their probabilities")
    true_values = _solve_values(rows, rewards, gamma)
    laws = [count_vectors(context, n, row) for row in rows]
    masses = []
    for table in context.iterate_within_limit(product(*laws), tables, "count tables"):
        values = _solve_values([counts for counts, _ in table], rewards, gamma / n)
        if _compute_distance(values, true_values) > tolerance:
            masses.append(prod(mass for _, mass in table))
    return sum_numbers(masses)
