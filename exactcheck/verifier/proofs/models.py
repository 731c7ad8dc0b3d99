"""MDPs whose probabilities and rewards may be symbolic numbers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from flint import fmpq

from exactcheck.errors import InputError, UndecidedError
from exactcheck.models import MDP
from exactcheck.models.policies import as_policy, mix_rows
from exactcheck.numbers import Infinity, Number, Real, sum_numbers
from exactcheck.verifier.proofs.symbolic import Symbolic

#: Pairs of a successor and its probability.
type Row = tuple[tuple[int, Any], ...]


class ParametricMDP(MDP):
    """Its rows list only probabilities that are positive on the whole region, so it has one graph there."""

    __hash__ = None  # type: ignore[assignment]
    is_small = True

    @property
    def arrays(self) -> NoReturn:
        raise UndecidedError("this operation needs a model without free variables")


def build_skeleton(model: MDP) -> MDP:
    """Return a model with the same graph, uniform probabilities and rewards of 1."""
    rows = [[{t: fmpq(1, len(row)) for t, _ in row} for row in choices] for choices in model.rows]
    return MDP.from_rows(rows, [[1] * len(choices) for choices in rows])


def is_symbolic(value: object, kind: type = Symbolic) -> bool:
    """Return whether `value` contains a symbolic number, or a model with any entry that is not rational."""
    if isinstance(value, list | tuple | Mapping):
        parts = value.values() if isinstance(value, Mapping) else value
        return any(is_symbolic(part, kind) for part in parts)
    if isinstance(value, MDP) and "rows" in vars(value):
        return is_symbolic((value.rows, value.rewards), Real)
    return isinstance(value, kind)


def assemble_model(rows: Iterable[Iterable[Row]], rewards: Iterable[Iterable[Any]]) -> MDP:
    """Return the model with these rows, which must be valid."""
    parts = tuple(map(tuple, rows)), tuple(tuple(fmpq(0) + reward for reward in row) for row in rewards)
    return (ParametricMDP if is_symbolic(parts, Real) else MDP).from_valid_rows(*parts)


def build_mdp(rows: Sequence[Sequence[Any]], rewards: Sequence[Sequence[Any]]) -> MDP:
    """As `MDP.from_rows`, for rows that are dense or map successors to probabilities."""
    if not is_symbolic((rows, rewards)):
        return MDP.from_rows(rows, rewards)
    # The ordinary reader checks the shape, on a model with the same keys.
    uniform_rows = [list(map(_make_uniform_row, choices)) for choices in rows]
    MDP.from_rows(uniform_rows, [[0] * len(row) for row in rewards])
    if infinite := [s for s, row in enumerate(rewards) if any(isinstance(x, Infinity) for x in row)]:
        raise InputError(f"r[{infinite[0]}] has an infinite entry")
    sparse = [[_extract_support(row, f"P[{s}][{a}]") for a, row in enumerate(x)] for s, x in enumerate(rows)]
    return assemble_model(sparse, rewards)


def _make_uniform_row(row: Any) -> Any:
    probability = fmpq(1, len(row) or 1)
    return dict.fromkeys(row, probability) if isinstance(row, Mapping) else [probability] * len(row)


def _extract_support(row: Sequence[Number] | Mapping[int, Number], location: str) -> Row:
    """Validate a distribution, and return its positive entries."""
    pairs = sorted(row.items()) if isinstance(row, Mapping) else list(enumerate(row))
    for index, p in pairs:
        if p < 0:
            raise InputError(f"{location}[{index}] is {p}; a probability cannot be negative")
    if (mass := sum_numbers(p for _, p in pairs)) != 1:
        raise InputError(f"{location} sums to {mass}, not 1")
    return tuple((index, fmpq(0) + p) for index, p in pairs if p > 0)


def apply_policy(model: MDP, policy: Sequence[Any]) -> MDP:
    """Return the model whose one action at each state is to follow a deterministic or stochastic policy."""
    if not (policy and isinstance(policy[0], tuple)):
        mixtures: list[Row] = [((action, 1),) for action in as_policy(model, policy)]
    elif tuple(map(len, policy)) == model.action_counts:
        mixtures = [_extract_support(weights, f"policy[{s}]") for s, weights in enumerate(policy)]
    else:
        lengths = [*map(len, policy)]
        raise InputError(f"the policy has rows of lengths {lengths}, not {[*model.action_counts]}")
    rows, rewards = [], []
    for mixture, choices, row_rewards in zip(mixtures, model.rows, model.rewards, strict=True):
        rows.append((mix_rows(choices, mixture),))
        rewards.append((sum_numbers(weight * row_rewards[action] for action, weight in mixture),))
    return assemble_model(rows, rewards)
