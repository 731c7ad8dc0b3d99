"""LSVI-UCB, run exactly on one data set or on every history (Jin, Yang, Wang and Jordan 2020, Algorithm 1).

The estimates of an episode depend on the past only through how often each transition was seen. So the tree of
histories is traversed with equal counts merged, which leaves polynomially many nodes in the episode count.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from math import lcm
from operator import add, mul
from typing import Any

from flint import arb, fmpq, fmpq_mat

from exactcheck.catalogue._balls import UnseparatedError, find_first_maximum
from exactcheck.errors import UndefinedError
from exactcheck.language.context import Context
from exactcheck.language.functions import function
from exactcheck.language.limits import check_work_limit
from exactcheck.language.trace import format_value
from exactcheck.language.vocabulary.backups import finite_horizon_policy_value, time_varying_value
from exactcheck.language.vocabulary.probability import Law, Vector
from exactcheck.models import MDP
from exactcheck.numbers import Number, enclose, floor, maximum, minimum, sqrt, sum_numbers
from exactcheck.numbers.rationals import compute_dot_product

type Models = tuple[MDP, ...]
type Features = tuple[tuple[tuple[fmpq, ...], ...], ...]
type Table = tuple[tuple[int, ...], ...]
#: A state, an action and the next state. After the last step all states have value 0, and 0 is recorded.
type Transition = tuple[int, int, int]
#: The transitions seen at one step, in order, each with its count.
type StepData = tuple[tuple[Transition, int], ...]
type History = tuple[StepData, ...]
#: For each start that the adversary may pick: the start, and the next histories by index with probabilities.
type Branches = list[tuple[int, list[tuple[int, fmpq]]]]

_PARAMETERS = "M: list[mdp], phi: list[rational_matrix], beta: vector"
_CACHED_REGRESSIONS = 4096
_BALL_BITS = 48


@dataclass(frozen=True)
class _Regression:
    """The rational part of one step's ridge regression. V stands for the next step's estimate."""

    #: The inverse of the Gram matrix Lam.
    inverse: list[list[fmpq]]
    #: The weights are w = intercept + slopes V.
    intercept: list[fmpq]
    slopes: list[list[fmpq]]
    #: The sum of f_t (V(next state) - P V) is residuals V.
    residuals: list[list[fmpq]]
    #: phi' Lam^-1 phi for each state and action.
    squared_widths: list[list[fmpq]]


@dataclass(frozen=True)
class _Step:
    """The estimates of one step in one episode."""

    regression: _Regression
    next_values: Vector
    weights: Vector
    bonus: tuple[Vector, ...]
    q_values: tuple[Vector, ...]
    values: Vector
    greedy: tuple[int, ...]

    def compute_squared_noise(self) -> Number:
        noise = [_dot(row, self.next_values) for row in self.regression.residuals]
        pairs = zip(noise, self.regression.inverse, strict=True)
        return sum_numbers(x * _dot(row, noise) for x, row in pairs)


def _dot(coefficients: Sequence[fmpq], values: Sequence[Number]) -> Number:
    return sum_numbers([value * c for c, value in zip(coefficients, values, strict=True) if c])


def _append_episode(history: History, episode: Sequence[Transition]) -> History:
    extended = []
    for data, transition in zip(history, episode, strict=True):
        counts = dict(data)
        counts[transition] = counts.get(transition, 0) + 1
        extended.append(tuple(sorted(counts.items())))
    return tuple(extended)


class _Learner:
    """LSVI-UCB with lambda = 1 on one model."""

    def __init__(self, context: Context, models: Models, features: Features, beta: Vector) -> None:
        shape = tuple(map(len, features))
        if not models or any(model.action_counts != shape for model in models):
            raise UndefinedError(f"M must be a nonempty list of models of phi's shape {format_value(shape)}")
        dimensions = {len(vector) for vectors in features for vector in vectors}
        if len(dimensions) != 1 or 0 in dimensions:
            raise UndefinedError(f"feature vectors need one positive length, got {sorted(dimensions)[:5]}")
        context.add_note("LSVI-UCB breaks ties between clipped Q-values to the least action")
        self.models, self.features, self.beta = models, features, beta
        self.size, self.dimension, self.horizon = len(shape), dimensions.pop(), len(models)
        # The regression keeps dense sums with this many entries, and inverts the Gram matrix among them.
        context.check_array_size(self.dimension * (self.dimension + 2 * self.size))
        check_work_limit(len(beta) * self.horizon * self.dimension**3, f"{self.dimension:,} features")
        self.beta_balls = [enclose(scale, _BALL_BITS) for scale in beta]
        context.consume_steps(sum(count**2 for count in shape) // 8)
        #: For each state, the actions whose features no earlier action has. The others are never greedy.
        self.distinct_features = [{vectors.index(f): f for f in vectors} for vectors in features]
        self.empty_history: History = ((),) * self.horizon
        #: The multiplications in the estimates of one episode.
        self.cost = self.horizon * self.dimension * (self.size + sum(shape) + self.dimension)
        self.feature_matrix = fmpq_mat([list(vector) for vectors in features for vector in vectors])
        columns = range(self.dimension + 1 + 2 * self.size)
        self.prior = fmpq_mat([[int(i == j) for j in columns] for i in range(self.dimension)])
        self.observation = cache(self._compute_observation)
        self.regression = lru_cache(_CACHED_REGRESSIONS)(self._compute_regression)
        # Equal bonuses are then one and the same number, so most ties cancel without a zero test.
        self.bonus = lru_cache(_CACHED_REGRESSIONS)(lambda episode, square: beta[episode] * sqrt(square))

    def _compute_observation(self, step: int, transition: Transition) -> fmpq_mat:
        """Return one transition's term of the sums: f times the row (f, r, next state, next state - P)."""
        state, action, successor = transition
        model, feature = self.models[step], self.features[state][action]
        indicator = [int(y == successor) for y in range(self.size)]
        residual = [x - p for x, p in zip(indicator, model.get_dense_row(state, action), strict=True)]
        row: list[fmpq | int] = [*feature, model.rewards[state][action], *indicator, *residual]
        return fmpq_mat(self.dimension, 1, feature) * fmpq_mat([row])

    def _compute_regression(self, step: int, data: StepData) -> _Regression:
        d, size = self.dimension, self.size
        sums = sum((self.observation(step, transition) * count for transition, count in data), self.prior)
        rows = sums.tolist()
        inverse = fmpq_mat([row[:d] for row in rows]).inv()
        solved = (inverse * sums).tolist()
        scaled = iter((self.feature_matrix * inverse).tolist())
        return _Regression(
            inverse=inverse.tolist(),
            intercept=[row[d] for row in solved],
            slopes=[row[d + 1 : -size] for row in solved],
            residuals=[row[-size:] for row in rows],
            squared_widths=[[compute_dot_product(f, next(scaled)) for f in row] for row in self.features],
        )

    def compute_estimates(self, episode: int, history: History) -> list[_Step]:
        """Compute the steps 0 to H - 1 of an episode by backward induction."""
        steps: list[_Step] = []
        next_values: Vector = (0,) * self.size
        for step in reversed(range(self.horizon)):
            fit = self.regression(step, history[step])
            rows = zip(fit.slopes, fit.intercept, strict=True)
            weights = tuple(_dot(row, next_values) + c for row, c in rows)
            bonus = tuple(tuple(self.bonus(episode, square) for square in row) for row in fit.squared_widths)
            q_values = tuple(
                tuple(self._clip_value(_dot(f, weights) + b) for f, b in zip(vectors, row, strict=True))
                for vectors, row in zip(self.features, bonus, strict=True)
            )
            greedy = tuple(max(range(len(row)), key=row.__getitem__) for row in q_values)
            values = tuple(row[action] for row, action in zip(q_values, greedy, strict=True))
            steps.append(_Step(fit, next_values, weights, bonus, q_values, values, greedy))
            next_values = values
        return steps[::-1]

    def _clip_value(self, value: Number) -> Number:
        return self.horizon if value >= self.horizon else value

    def compute_policy(self, episode: int, history: History) -> Table:
        """Compute only the greedy policy. Balls usually decide it, much faster than exact estimates."""
        try:
            return self._compute_policy_in_balls(episode, history)
        except UnseparatedError:
            return tuple(step.greedy for step in self.compute_estimates(episode, history))

    def _compute_policy_in_balls(self, episode: int, history: History) -> Table:
        beta, clip = self.beta_balls[episode], arb(self.horizon)
        policy, next_values = [], [arb(0)] * self.size
        for step in reversed(range(self.horizon)):
            fit = self.regression(step, history[step])
            rows = zip(fit.slopes, fit.intercept, strict=True)
            weights = [sum(map(mul, next_values, row, strict=True), c) for row, c in rows]
            greedy, next_values = [], []
            for vectors, squares in zip(self.distinct_features, fit.squared_widths, strict=True):
                scores = {}
                for action, vector in vectors.items():
                    score = sum(map(mul, weights, vector, strict=True), beta * arb(squares[action]).sqrt())
                    scores[action] = clip if score >= clip else score.min(clip)
                greedy.append(find_first_maximum(scores))
                next_values.append(scores[greedy[-1]])
            policy.append(tuple(greedy))
        return tuple(policy[::-1])


@function(
    f"lsvi_ucb({_PARAMETERS}, states: list[list[nat]], actions: list[list[nat]]) -> list[{{w: matrix, "
    "bonus: list[list[vector]], Q: list[list[vector]], V: matrix, policy: list[policy], noise: vector}]"
)
def lsvi_ucb(
    context: Context, models: Models, features: Features, beta: Vector, states: Table, actions: Table
) -> tuple[dict[str, Any], ...]:
    """The estimates of LSVI-UCB in each episode k, from the earlier rows of `states` (H + 1 in a row) and
    `actions` (H in a row), which need not follow the algorithm. With f_t the features visited at step h, Lam
    = I + sum f_t f_t', and `w[h]` is the ridge regression of r + V[h+1] on them. `bonus[h][x][a]` is
    `beta[k]` times the Lam^-1 norm of phi[x][a], and `Q[h][x][a]` is min(w[h] @ phi[x][a] + bonus, H).
    `policy` is greedy for Q, with ties to the least action, and `V[H]` is 0. `noise[h]` is the Lam^-1 norm of
    the sum of f_t (V[h+1] at the next state - its expectation).
    """
    learner = _Learner(context, models, features, beta)
    if not len(states) == len(actions) == len(beta):
        lengths = f"{len(states)}, {len(actions)}, {len(beta)}"
        raise UndefinedError(f"states, actions and beta have {lengths} episodes")
    context.consume_steps(len(beta) * learner.cost)
    history, records = learner.empty_history, []
    for episode in context.iterate_within_limit(range(len(beta)), len(beta), "episodes"):
        steps = learner.compute_estimates(episode, history)
        record = {
            "w": tuple(step.weights for step in steps),
            "bonus": tuple(step.bonus for step in steps),
            "Q": tuple(step.q_values for step in steps),
            "V": (*(step.values for step in steps), steps[-1].next_values),
            "policy": tuple(step.greedy for step in steps),
            "noise": tuple(sqrt(step.compute_squared_noise()) for step in steps),
        }
        records.append(record)
        history = _append_episode(history, _read_transitions(learner, states[episode], actions[episode]))
    return tuple(records)


def _read_transitions(learner: _Learner, states: Sequence[int], actions: Sequence[int]) -> list[Transition]:
    if len(states) != learner.horizon + 1 or len(actions) != learner.horizon:
        raise UndefinedError(f"an episode has {learner.horizon + 1} states and {learner.horizon} actions")
    transitions = list(zip(states, actions, states[1:], strict=False))
    if max(states) >= learner.size or any(a >= len(learner.features[x]) for x, a, _ in transitions):
        raise UndefinedError(f"the model lacks a state or action of {format_value(tuple(transitions))}")
    return transitions


def _enumerate_episodes(
    context: Context, models: Models, policy: Table, start: int
) -> list[tuple[list[Transition], fmpq]]:
    """List the episodes that `policy` can generate from `start`, with their probabilities."""
    paths = Counter([start])
    for model, actions in zip(models[:-1], policy, strict=False):
        ends, paths = paths, Counter()
        for state, count in ends.items():
            paths.update({successor: count for successor, _ in model.rows[state][actions[state]]})
    context.check_size_limit(paths.total() * len(models), "transitions in the paths of one episode")
    context.consume_steps(paths.total() * len(models) ** 2 // 256)  # Each step copies every path.
    partial: list[tuple[list[Transition], int, fmpq]] = [([], start, fmpq(1))]
    for model, actions in zip(models[:-1], policy, strict=False):
        partial = [
            ([*path, (state, actions[state], successor)], successor, mass * p)
            for path, state, mass in partial
            for successor, p in model.rows[state][actions[state]]
        ]
    return [([*path, (state, policy[-1][state], 0)], mass) for path, state, mass in partial]


def _enumerate_histories(
    context: Context, learner: _Learner, starts: Table
) -> Iterator[tuple[int, History, Table, Branches]]:
    """Yield each history of positive probability by episode, with its greedy policy and successors."""
    if (count := len(learner.beta)) != len(starts) or not starts:
        raise UndefinedError(f"starts and beta need one positive length, got {len(starts)}, {count}")
    if not all(allowed and max(allowed) < learner.size for allowed in starts):
        raise UndefinedError(f"starts must hold nonempty lists of states, got {format_value(starts)}")
    episodes = cache(lambda policy, start: _enumerate_episodes(context, learner.models, policy, start))
    level, visited_count = [learner.empty_history], 0
    for episode, allowed in enumerate(starts):
        # Levels never shrink, so the current width gives a lower bound on the number of histories.
        projected = visited_count + len(level) * (len(starts) - episode)
        description = f"or more products in the estimates of {projected:,} histories"
        context.check_size_limit(projected * learner.cost, description)
        next_level: dict[History, int] = {}
        for history in context.iterate_within_limit(level, len(level), f"histories before episode {episode}"):
            policy = learner.compute_policy(episode, history)
            branches: Branches = []
            for start in dict.fromkeys(allowed):
                played = episodes(policy, start) if episode + 1 < len(starts) else []
                context.consume_steps(len(played) * learner.horizon)
                children = [
                    (next_level.setdefault(_append_episode(history, path), len(next_level)), mass)
                    for path, mass in played
                ]
                branches.append((start, children))
            yield episode, history, policy, branches
        level, visited_count = list(next_level), visited_count + len(level)


def _compute_worst_law(
    context: Context, levels: list[list[Branches]], join: Callable[[int, int], int]
) -> dict[int, fmpq]:
    """Compute the law whose every tail is the largest that an adversary can give to a run's joined scores.

    `levels` has the branches of each history, with a score in place of each start. By backward induction:
    an average over the transitions, and for each threshold a maximum over the starts.
    """
    laws: list[dict[int, fmpq]] = []
    for level in reversed(levels):
        next_laws, laws = laws, []
        for choices in level:
            options = []
            for score, children in choices:
                law = {} if children else {score: fmpq(1)}
                for child, p in children:
                    context.consume_steps(len(next_laws[child]))
                    for future, mass in next_laws[child].items():
                        joined = join(score, future)
                        law[joined] = law.get(joined, 0) + p * mass
                options.append(law)
            laws.append(reduce(_compute_upper_envelope, options))
    return laws[0]


def _compute_upper_envelope(first: dict[int, fmpq], second: dict[int, fmpq]) -> dict[int, fmpq]:
    envelope = {}
    first_tail = second_tail = reached = fmpq(0)
    for score in sorted(first.keys() | second.keys(), reverse=True):
        first_tail, second_tail = first_tail + first.get(score, 0), second_tail + second.get(score, 0)
        tail = max(first_tail, second_tail)
        if tail > reached:
            envelope[score], reached = tail - reached, tail
    return envelope


@function(f"lsvi_ucb_regret({_PARAMETERS}, starts: list[list[nat]]) -> list[(real, real)]")
def lsvi_ucb_regret(
    context: Context, models: Models, features: Features, beta: Vector, starts: Table
) -> Law[fmpq]:
    """The worst-case law of the regret of `lsvi_ucb`, as pairs (regret, probability). Before episode k an
    adversary who has seen the past picks its first state from `starts[k]`. For each b, the mass above b is
    the largest probability of a regret above b that any adversary achieves. Regret is the sum over the
    episodes of the optimal value less the value of the greedy policy, at the first state.
    """
    learner = _Learner(context, models, features, beta)
    best = time_varying_value(context, models)[0]
    # Values are scaled to integers, which are much faster to add and to hash.
    denominator = _compute_value_denominator(models)

    @cache
    def compute_regrets(policy: Table) -> list[int]:
        values = finite_horizon_policy_value(context, models, policy)[0]
        return [floor((optimal - value) * denominator) for optimal, value in zip(best, values, strict=True)]

    levels: list[list[Branches]] = [[] for _ in starts]
    for episode, _, policy, branches in _enumerate_histories(context, learner, starts):
        regret = compute_regrets(policy)
        levels[episode].append([(regret[start], children) for start, children in branches])
    law = sorted(_compute_worst_law(context, levels, add).items())
    return tuple((fmpq(score, denominator), mass) for score, mass in law)


def _compute_value_denominator(models: Models) -> int:
    denominator = 1
    for model in reversed(models):
        denominator *= lcm(*(int(p.q) for rows in model.rows for row in rows for _, p in row))
        denominator = lcm(denominator, *(int(r.q) for rewards in model.rewards for r in rewards))
    return denominator


@function(
    f"lsvi_ucb_noise({_PARAMETERS}, starts: list[list[nat]]) -> {{law: list[(real, real)], V_min: real}}"
)
def lsvi_ucb_noise(
    context: Context, models: Models, features: Features, beta: Vector, starts: Table
) -> dict[str, Any]:
    """`law` is the worst-case law, in the sense of `lsvi_ucb_regret`, of the largest `noise` of `lsvi_ucb`
    over all episodes and steps. `V_min` is the least estimate V[h][x], h < H, on any history of positive
    probability.
    """
    learner = _Learner(context, models, features, beta)
    least: Number = learner.horizon
    squares: list[Number] = []
    nodes = []
    for episode, history, _, branches in _enumerate_histories(context, learner, starts):
        steps = learner.compute_estimates(episode, history)
        least = reduce(minimum, (value for step in steps for value in step.values), least)
        squares.append(reduce(maximum, (step.compute_squared_noise() for step in steps)))
        nodes.append((episode, branches))
    # Scores are ranks in this order. Equal noises get distinct ranks, which changes no tail of the law.
    order = sorted(range(len(nodes)), key=squares.__getitem__)
    ranks = {node: rank for rank, node in enumerate(order)}
    levels: list[list[Branches]] = [[] for _ in starts]
    for node, (episode, branches) in enumerate(nodes):
        levels[episode].append([(ranks[node], children) for _, children in branches])
    law = sorted(_compute_worst_law(context, levels, max).items())
    return {"law": tuple((sqrt(squares[order[rank]]), mass) for rank, mass in law), "V_min": least}
