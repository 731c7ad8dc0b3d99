"""Read the MDP of a tabular Gymnasium environment, without importing Gymnasium."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from flint import fmpq

from exactcheck import models
from exactcheck.errors import InputError
from exactcheck.interop.importers import ImportedModel, read_state
from exactcheck.interop.numbering import Numbering
from exactcheck.interop.snapping import Snapper
from exactcheck.models.rows import ONE, ZERO

#: Gymnasium's classes whose `step` and `reset` pass actions, observations, rewards and termination through.
#: A time limit truncates an episode without changing the MDP.
_TRANSPARENT_CLASSES = {
    *("Env", "Wrapper", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"),
    *("RenderCollection", "RecordVideo", "HumanRendering"),
}
_GYMNASIUM_PACKAGES = ("gymnasium", "gym")


class _Outcome(NamedTuple):
    probability: fmpq
    successor: int
    reward: fmpq
    is_terminating: bool


type _Table = list[list[list[_Outcome]]]


def import_gymnasium(environment: Any, snapper: Snapper) -> ImportedModel:
    """Read an environment or its table `P[s][a]` of outcomes `(probability, successor, reward, terminated)`.

    No reward follows a terminating outcome, yet `P` may give its successor actions and rewards of its own.
    Such a state is split in two: one that keeps its row of `P`, and an absorbing end state.
    """
    unwrapped = getattr(environment, "unwrapped", environment)
    table = _read_table(getattr(unwrapped, "P", unwrapped), snapper)
    _check_dynamics(environment, unwrapped)
    size = len(table)
    terminal = {x.successor for choices in table for row in choices for x in row if x.is_terminating}
    split = [
        s for s in sorted(terminal) if any(x.successor != s or x.reward for row in table[s] for x in row)
    ]
    distribution = getattr(unwrapped, "initial_state_distrib", None)
    initial = None if distribution is None else [s for s, p in enumerate(distribution) if p]
    active = _find_active_states(table, {0, *(set(range(size)) - terminal)} if initial is None else initial)

    # Statements and exported files see both halves. The half that episodes visit keeps the source's number.
    states, end_states = list(range(size)), list(range(size))
    for index, state in enumerate(split, size):
        (end_states if state in active else states)[state] = index
    origins = [*range(size), *split]
    rows, rewards = [], []
    for index, state in enumerate(origins):
        end_row = [_Outcome(ONE, state, ZERO, True)]
        choices = table[state] if index == states[state] else [end_row] * len(table[state])
        rows.append(
            [
                [((end_states if x.is_terminating else states)[x.successor], x.probability) for x in row]
                for row in choices
            ]
        )
        rewards.append([sum((x.probability * x.reward for x in row), ZERO) for row in choices])
    labels = {"terminal": [end_states[s] for s in terminal]} | ({} if initial is None else {"init": initial})
    numbering = Numbering(states, origins, [range(len(choices)) for choices in table]) if split else None
    return ImportedModel(models.MDP.from_rows(rows, rewards), labels, numbering)


def _read_table(table: Any, snapper: Snapper) -> _Table:
    try:
        given = [
            [[(p, t, r, bool(done)) for p, t, r, done in table[s][a]] for a in range(len(table[s]))]
            for s in range(len(table))
        ]
    except TypeError, LookupError, ValueError:
        raise InputError(
            f"expected a tabular Gymnasium environment or its table P, got {type(table).__name__}; "
            "P[state][action] lists (probability, successor, reward, terminated), and indices count from 0"
        ) from None

    def read_outcomes(outcomes: Sequence[tuple[Any, ...]], location: str) -> list[_Outcome]:
        pairs = snapper.snap_row([(read_state(t, location), p) for p, t, _, _ in outcomes], location)
        if invalid := [t for t, _ in pairs if not 0 <= t < len(given)]:
            raise InputError(f"{location} leads to {invalid[0]}, but the states are 0 to {len(given) - 1}")
        return [
            _Outcome(p, t, snapper.snap_reward(reward, f"the reward of {location}"), done)
            for (t, p), (_, _, reward, done) in zip(pairs, outcomes, strict=True)
            if p
        ]

    return [
        [read_outcomes(outcomes, f"P[{s}][{a}]") for a, outcomes in enumerate(choices)]
        for s, choices in enumerate(given)
    ]


def _check_dynamics(environment: Any, unwrapped: Any) -> None:
    """Refuse an environment whose `step` or `reset` may deviate from its table."""
    while environment is not unwrapped:
        for method in ("step", "reset"):
            if method in vars(environment) or _count_overrides(environment, method):
                raise InputError(
                    f"the wrapper {type(environment).__name__} overrides {method}(), so the environment may "
                    "differ from its table P; pass env.unwrapped to import it without wrappers, or pass a "
                    "table that includes the wrapper's effect"
                )
        environment = environment.env
    for method in ("step", "reset"):
        if method in getattr(unwrapped, "__dict__", ()) or _count_overrides(unwrapped, method) > 1:
            raise InputError(
                f"{type(unwrapped).__name__} overrides the {method}() that it inherits, so it may differ "
                "from its table P; if the table is complete, pass env.unwrapped.P"
            )
    if getattr(unwrapped, "fickle_passenger", False) and getattr(unwrapped, "fickle_probability", True):
        raise InputError(
            "fickle_passenger=True changes the destination in step(), which the table P omits; "
            "use fickle_passenger=False"
        )


def _count_overrides(environment: object, method: str) -> int:
    """Count the base classes of `environment` that define `method`, except the transparent ones."""
    return sum(
        base.__name__ not in _TRANSPARENT_CLASSES or base.__module__.split(".")[0] not in _GYMNASIUM_PACKAGES
        for base in type(environment).__mro__
        if method in vars(base)
    )


def _find_active_states(table: _Table, initial: Collection[int]) -> set[int]:
    """Find the states in which some episode takes an action."""
    active, pending = set(initial), list(initial)
    while pending and table:
        successors = {x.successor for row in table[pending.pop()] for x in row if not x.is_terminating}
        pending += successors - active
        active |= successors
    return active
