"""Exact conservative policy iteration (Kakade 2003, chapter 7).

The denominators of a run roughly triple in length every round. So the run is rational while it is short, and
continues in balls, which must separate at every comparison. No policy is ever rounded.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import combinations_with_replacement
from operator import add
from typing import Any

from flint import arb, arb_mat, fmpq, fmpq_mat

from exactcheck.catalogue._balls import UnseparatedError, find_first_maximum
from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.limits import check_work_limit, count_words
from exactcheck.language.vocabulary.models import under_policy
from exactcheck.language.vocabulary.probability import require_distribution
from exactcheck.models import MDP
from exactcheck.models.policies import StochasticPolicy
from exactcheck.numbers import Number, enclose, format_short, make_enclosed, sum_numbers, use_precision

#: A run switches to balls once the weights of its mixture are longer than this.
EXACT_BITS = 20_000
FIRST_BALL_BITS = 256
#: Balls lose about a bit in every round. A comparison still undecided with this margin counts as a tie.
SPARE_BITS = 4096
LOST_BITS_PER_ROUND = 16

#: An fmpq in the rational rounds and an arb in the later ones.
type Scalar = Any
type _MatrixType = Callable[[fmpq_mat], Any]


@dataclass(frozen=True)
class _Problem:
    context: Context
    #: The chain of the first policy, then that of each candidate.
    chains: tuple[MDP, ...]
    gamma: fmpq
    mu: tuple[fmpq, ...]
    eps: Number
    max_updates: int
    #: The results of `_is_always_tied`, which every rerun at a higher precision needs again.
    ties: dict[tuple[frozenset[int], int, int], bool] = field(default_factory=dict)

    def charge_round(self, index: int, bits: int) -> None:
        """Charge for the linear systems of one round, and for keeping `index` earlier rounds in memory."""
        size = len(self.mu)
        operation_count = len(self.chains) * size + size**3 // 64
        self.context.consume_steps(operation_count * count_words(bits) + index // 1000)


@dataclass(frozen=True)
class _Round:
    #: The current policy, as a mixture of the first policy and the candidates.
    weights: tuple[Scalar, ...]
    value: Scalar
    advantages: tuple[Scalar, ...]
    chosen: int
    #: The weights of the next round, or None if the run ends here.
    updated: tuple[Scalar, ...] | None


def _is_greater(left: Scalar, right: Scalar) -> bool:
    if left > right:
        return True
    if left <= right:
        return False
    raise UnseparatedError


def _find_distinct_candidates(problem: _Problem, used: frozenset[int]) -> list[int]:
    """List the candidates that differ from every earlier one on a state that the mixture can visit.

    Any other ties with an earlier one, and so is never chosen. `_is_always_tied` would show that more slowly.
    """
    visited = [state for state, mass in enumerate(problem.mu) if mass]
    seen = set(visited)
    for state in visited if problem.gamma else ():
        new_states = {t for index in used for t, _ in problem.chains[index].rows[state][0]} - seen
        seen |= new_states
        visited.extend(new_states)
    first: dict[object, int] = {}
    for index, chain in enumerate(problem.chains[1:]):
        behaviour = tuple((chain.rewards[s], chain.rows[s] if problem.gamma else ()) for s in visited)
        first.setdefault(behaviour, index)
    return list(first.values())


class _Mixtures:
    """Values and future advantages of mixtures of the policies, in the arithmetic of `matrix`."""

    def __init__(self, problem: _Problem, matrix: _MatrixType) -> None:
        size, gamma = len(problem.mu), problem.gamma
        identity = fmpq_mat([[int(s == t) for t in range(size)] for s in range(size)])
        # For each policy, I - gamma P and (1 - gamma) r. Both are affine in the policy.
        dense = ([list(chain.get_dense_row(s, 0)) for s in range(size)] for chain in problem.chains)
        self.systems = [matrix(identity - gamma * fmpq_mat(rows)) for rows in dense]
        self.rewards = [matrix((1 - gamma) * fmpq_mat(list(map(list, x.rewards)))) for x in problem.chains]
        self.start, self.gamma = matrix(fmpq_mat(size, 1, problem.mu)), gamma

    def evaluate(self, weights: Mapping[int, Scalar]) -> tuple[Scalar, tuple[Scalar, ...]]:
        """Return the value of a mixture at mu, and each candidate's future advantage over it."""
        system = reduce(add, (self.systems[i] * weight for i, weight in weights.items()))
        values = system.solve(reduce(add, (self.rewards[i] * weight for i, weight in weights.items())))
        future = system.transpose().solve(self.start).transpose() * (1 - self.gamma)
        candidates = zip(self.rewards[1:], self.systems[1:], strict=True)
        advantages = tuple((future * (rewards - step * values))[0, 0] for rewards, step in candidates)
        return (self.start.transpose() * values)[0, 0], advantages


def _is_always_tied(problem: _Problem, used: frozenset[int], first: int, second: int) -> bool:
    """Whether two candidates have equal future advantages over every mixture of the `used` policies.

    By Cramer's rule their difference is a polynomial in the weights, of degree below twice the number of
    states, over a squared determinant. A polynomial of degree n is zero if it vanishes wherever the weights
    are multiples of 1/n (Nicolaides 1972).
    """
    if (key := (used, first, second)) not in problem.ties:
        mixtures, degree = _Mixtures(problem, fmpq_mat), 2 * len(problem.mu) - 1

        def is_tied_at(parts: Sequence[int]) -> bool:
            problem.context.consume_steps(len(problem.chains) * len(problem.mu) ** 2)
            _, advantages = mixtures.evaluate({i: fmpq(parts.count(i), degree) for i in used})
            return bool(advantages[first] == advantages[second])

        problem.ties[key] = all(map(is_tied_at, combinations_with_replacement(used, degree)))
    return problem.ties[key]


def _drop_tied_candidates(
    problem: _Problem, used: frozenset[int], candidates: Sequence[int], advantages: Sequence[arb]
) -> list[int]:
    """Drop each leading candidate that always ties with an earlier one, as in a symmetric model."""
    lower_bound = max(advantages[index].lower() for index in candidates)
    leaders = [index for index in candidates if not advantages[index] < lower_bound]
    is_tied = partial(_is_always_tied, problem, used)
    duplicates = {later for i, later in enumerate(leaders) if any(is_tied(x, later) for x in leaders[:i])}
    return [index for index in candidates if index not in duplicates]


def _generate_rounds(
    problem: _Problem, weights: tuple[Scalar, ...], update_count: int, matrix: _MatrixType, eps: Scalar
) -> Iterator[_Round]:
    """Yield the rounds that follow `update_count` updates, in the arithmetic of `matrix`."""
    mixtures, gamma = _Mixtures(problem, matrix), problem.gamma
    threshold = eps * (1 - gamma)
    used = frozenset(index for index, weight in enumerate(weights) if not weight == 0)  # noqa: SIM201
    candidates = _find_distinct_candidates(problem, used)
    for updates in range(update_count, problem.max_updates + 1):
        value, advantages = mixtures.evaluate({index: weights[index] for index in sorted(used)})
        try:
            chosen = find_first_maximum({index: advantages[index] for index in candidates})
        except UnseparatedError:
            candidates = _drop_tied_candidates(problem, used, candidates, advantages)
            chosen = find_first_maximum({index: advantages[index] for index in candidates})
        best = advantages[chosen]
        if updates == problem.max_updates or not _is_greater(best, threshold):
            yield _Round(weights, value, advantages, chosen, None)
            return
        alpha = best * (1 - gamma) / 4
        updated = tuple(
            (1 - alpha) * weight + alpha if index == chosen + 1 else (1 - alpha) * weight
            for index, weight in enumerate(weights)
        )
        yield _Round(weights, value, advantages, chosen, updated)
        weights = updated
        if chosen + 1 not in used:
            used |= {chosen + 1}
            candidates = _find_distinct_candidates(problem, used)


def _run_rational_rounds(problem: _Problem) -> list[_Round]:
    """Run until the algorithm stops or the weights exceed `EXACT_BITS`."""
    weights = (fmpq(1),) + (fmpq(0),) * (len(problem.chains) - 1)
    rounds: list[_Round] = []
    try:
        for current in _generate_rounds(problem, weights, 0, fmpq_mat, problem.eps):
            problem.charge_round(len(rounds), 0)
            if current.updated == current.weights:
                # The same round repeats until `max_updates`.
                problem.context.check_size_limit(problem.max_updates, "identical rounds of Exact CPI")
            rounds.append(current)
            bits = max((weight.height_bits() for weight in current.updated or ()), default=0)
            if bits * len(problem.mu) > EXACT_BITS:
                break
    except ZeroDivisionError:
        raise UndefinedError(f"a step above 1 leaves round {len(rounds)} without a valid policy") from None
    return rounds


def _generate_ball_rounds(
    problem: _Problem, weights: Sequence[fmpq], update_count: int, bits: int
) -> Iterator[_Round]:
    """Yield the later rounds while balls of `bits` bits separate. The caller sets the working precision."""
    with suppress(UnseparatedError, ZeroDivisionError):
        eps = enclose(problem.eps, bits)
        yield from _generate_rounds(problem, tuple(map(arb, weights)), update_count, arb_mat, eps)


def _is_finished(rounds: Sequence[_Round]) -> bool:
    return bool(rounds) and rounds[-1].updated is None


class _BallRounds:
    """The later rounds of a run in balls, recomputed when a higher precision is requested."""

    def __init__(self, problem: _Problem, weights: Sequence[fmpq], update_count: int) -> None:
        context = problem.context
        self.run = partial(_generate_ball_rounds, problem, weights, update_count)
        self.bits = FIRST_BALL_BITS
        while True:
            self.rounds: list[_Round] = []
            description = f"possible rounds of Exact CPI, at {self.bits:,} bits"
            with use_precision(self.bits):
                for current in context.track_progress(self.run(self.bits), problem.max_updates, description):
                    problem.charge_round(len(self.rounds), self.bits)
                    self.rounds.append(current)
            if _is_finished(self.rounds):
                break
            if self.bits > SPARE_BITS + LOST_BITS_PER_ROUND * len(self.rounds):
                index = update_count + len(self.rounds)
                raise UndecidedError(f"round {index} of Exact CPI has a tie that enclosures cannot decide")
            self.bits *= 2
        self.separating_bits = self.bits

    def get_enclosure(self, index: int, part: Callable[[_Round], Scalar], bits: int) -> arb:
        if part(self.rounds[index]).rel_accuracy_bits() < bits and self.bits < self.separating_bits + bits:
            self.bits = self.separating_bits + 2 * bits
            with use_precision(self.bits):
                finer = list(self.run(self.bits))
            if _is_finished(finer):
                self.rounds = finer
        ball: arb = part(self.rounds[index])
        return ball


@function(
    "exact_cpi(M: mdp, gamma: rational, mu: rational_vector, Pi: list[list[rational_vector]], "
    "first: list[rational_vector], eps: real, max_updates: nat) -> "
    "{chosen: list[nat], values: vector, steps: vector, policy: list[vector], advantages: vector}"
)
def exact_cpi(
    context: Context,
    model: MDP,
    gamma: fmpq,
    mu: tuple[fmpq, ...],
    candidates: tuple[StochasticPolicy, ...],
    first: StochasticPolicy,
    eps: Number,
    max_updates: int,
) -> dict[str, Any]:
    """A run of Kakade's Exact CPI from the stochastic policy `first`, with values normalised by 1 - gamma and
    H = 1/(1 - gamma). Each round takes the first policy of `Pi` with the largest future advantage F, and
    mixes it in with step F/(4H) if F > eps/H. The run also stops after `max_updates` updates. `chosen` and
    `values` (at `mu`) have an entry for every round and `steps` for every update. `policy` is the last
    policy, and `advantages` holds the future advantage over it of each member of `Pi`.
    """
    require_distribution(mu)
    if not (0 <= gamma < 1 and candidates and len(mu) == model.size):
        expected = f"0 <= gamma < 1, a nonempty Pi and {model.size} masses"
        actual = f"gamma = {format_short(gamma)}, len(Pi) = {len(candidates)}, len(mu) = {len(mu)}"
        raise UndefinedError(f"Exact CPI needs {expected}; got {actual}")
    policies = (first, *candidates)
    context.check_array_size(len(policies) * model.size**2)
    check_work_limit(model.size**4 // 16, f"Exact CPI on {model.size:,} states")
    chains = tuple(under_policy(model, policy) for policy in policies)
    problem = _Problem(context, chains, gamma, mu, eps, max_updates)
    exact = _run_rational_rounds(problem)
    pending = exact[-1].updated
    later = _BallRounds(problem, pending, len(exact)) if pending else None
    rounds = exact + (later.rounds if later else [])

    def get_number(index: int, part: Callable[[_Round], Scalar], name: str) -> Number:
        if later is None or index < len(exact):
            value: fmpq = part(rounds[index])
            return value
        enclosure = partial(later.get_enclosure, index - len(exact), part)
        return make_enclosed(enclosure, f"{name} in round {index} of Exact CPI")

    def get_advantage(index: int, candidate: int) -> Number:
        return get_number(index, lambda at: at.advantages[candidate], f"the advantage of Pi[{candidate}]")

    def mix_policies(state: int, action: int) -> Number:
        return sum_numbers(w * pi[state][action] for w, pi in zip(weights, policies, strict=True))

    def get_weight(policy: int) -> Number:
        if rounds[last].weights[policy] == 0:
            return 0
        return get_number(last, lambda at: at.weights[policy], f"mixture weight {policy}")

    last = len(rounds) - 1
    weights = [get_weight(policy) for policy in range(len(policies))]
    context.add_note("Exact CPI breaks ties to the least index in Pi; the source allows any tie-break")
    return {
        "chosen": tuple(current.chosen for current in rounds),
        "values": tuple(get_number(index, lambda at: at.value, "the value") for index in range(last + 1)),
        "steps": tuple(get_advantage(i, rounds[i].chosen) * ((1 - gamma) / 4) for i in range(last)),
        "policy": tuple(tuple(mix_policies(s, a) for a in range(len(row))) for s, row in enumerate(first)),
        "advantages": tuple(get_advantage(last, candidate) for candidate in range(len(candidates))),
    }
