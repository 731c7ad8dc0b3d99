"""Read MDPs from nested lists, numpy, scipy, pymdptoolbox and QuantEcon, without importing them."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import batched
from math import inf
from typing import Any, NamedTuple

from flint import fmpq

from exactcheck import models
from exactcheck.errors import InputError
from exactcheck.interop.numbering import Numbering
from exactcheck.interop.snapping import Snapper
from exactcheck.interop.values import is_list, list_entries, to_exact_number
from exactcheck.models.rows import ZERO, abbreviate_value

type SparseRow = list[tuple[int, Any]]


class ImportedModel(NamedTuple):
    model: models.MDP
    #: In the state numbers of `model`.
    labels: Mapping[str, list[int]] | None = None
    #: None if `model` numbers its states and actions as the source does.
    numbering: Numbering | None = None
    #: For each state, the source's index of each feasible action.
    source_actions: list[list[int]] | None = None


def read_sparse_row(row: Any, size: int, location: str) -> SparseRow:
    """Return the nonzero entries of a dense, mapping or scipy row, unconverted, with their indices."""
    if isinstance(row, Mapping):
        return [(read_state(t, location), p) for t, p in row.items()]
    if hasattr(row, "tocoo"):
        sparse = row.tocoo()
        length, pairs = row.shape[-1], list(zip(sparse.coords[-1].tolist(), sparse.data, strict=True))
    elif getattr(row, "ndim", None) == 1 and row.dtype.kind in "fiu":
        (nonzero,) = row.nonzero()
        length = len(row)
        pairs = list(zip(nonzero.tolist(), list_entries(row[nonzero], location), strict=True))
    else:
        dense = list_entries(row, location)
        length = len(dense)
        pairs = [(t, p) for t, p in enumerate(dense) if type(p) not in (int, float) or p]
    if length != size:
        raise InputError(
            f"{location} has {length} entries, but there are {size} states; the layout is "
            "P[state][action][next], and MDP.from_mdptoolbox reads P[action][state][next]"
        )
    return pairs


def read_state(value: Any, location: str) -> int:
    if type(index := to_exact_number(value, location)) is not int:
        raise InputError(f"{location} has the successor {abbreviate_value(value)}, but states are integers")
    return index


def _is_matrix(value: Any) -> bool:
    return getattr(value, "ndim", None) == 2 and hasattr(value, "dtype") and value.dtype.kind != "O"


def _list_stacked_rows(matrix: Any) -> list[Any]:
    row_count, size = matrix.shape
    if not size or not row_count or row_count % size:
        raise InputError(f"P has shape {matrix.shape}, but a stacked matrix has shape (S * A, S)")
    return _list_matrix_rows(matrix, matrix.shape[1], "P")


def read_transitions(transitions: Any) -> list[list[SparseRow]]:
    """Read `P[s][a]`, or a stacked matrix with that row at index `s * A + a`."""
    if _is_matrix(transitions):
        stacked = _list_stacked_rows(transitions)
        transitions = batched(stacked, len(stacked) // transitions.shape[1], strict=True)
    states = list_entries(transitions, "P")
    size = len(states)
    return [
        [
            read_sparse_row(row, size, f"P[{s}][{a}]")
            for a, row in enumerate(_list_matrix_rows(choices, size, f"P[{s}]"))
        ]
        for s, choices in enumerate(states)
    ]


def read_rewards(rewards: Any, transitions: Any, rows: list[list[SparseRow]], name: str) -> list[list[Any]]:
    """Read `rewards[s][a]`. With stacked `transitions` it may also have one entry for each of their rows."""
    if rewards is None:
        return [[0] * len(choices) for choices in rows]
    entries = list_entries(rewards, name)
    if _is_matrix(transitions) and len(entries) == transitions.shape[0] and not is_list(entries[0]):
        entries = list(batched(entries, len(rows[0]), strict=True))
    return [list_entries(row, f"{name}[{s}]") for s, row in enumerate(entries)]


def read_exact_tables(transitions: Any, rewards: Any, name: str) -> tuple[list[list[Any]], list[list[Any]]]:
    """Read `P[s][a][t]` and the table `name` without snapping."""
    convert = lru_cache(maxsize=None, typed=True)(to_exact_number)

    def read_entry(value: Any, table: str, *indices: int) -> Any:
        try:
            return convert(value) if isinstance(value, float | str) else to_exact_number(value)
        except InputError:
            # Formatting the location of every entry in advance would cost more than reading it.
            return to_exact_number(value, table + "".join(f"[{index}]" for index in indices))

    rows = read_transitions(transitions)
    exact_rows = [
        [[(t, read_entry(p, "P", s, a, t)) for t, p in row] for a, row in enumerate(choices)]
        for s, choices in enumerate(rows)
    ]
    table = read_rewards(rewards, transitions, rows, name)
    return exact_rows, [[read_entry(r, name, s, a) for a, r in enumerate(row)] for s, row in enumerate(table)]


def _snap_rewards(table: list[list[Any]], snapper: Snapper, name: str) -> list[list[fmpq]]:
    return [
        [snapper.snap_reward(r, f"{name}[{s}][{a}]") for a, r in enumerate(row)]
        for s, row in enumerate(table)
    ]


def import_floats(transitions: Any, rewards: Any, snapper: Snapper) -> ImportedModel:
    rows = read_transitions(transitions)
    exact_rows = [
        [snapper.snap_row(row, f"P[{s}][{a}]") for a, row in enumerate(choices)]
        for s, choices in enumerate(rows)
    ]
    table = _snap_rewards(read_rewards(rewards, transitions, rows, "r"), snapper, "r")
    return ImportedModel(models.MDP.from_rows(exact_rows, table))


def _list_matrix_rows(matrix: Any, column_count: int, location: str) -> list[Any]:
    """Split a matrix into rows. Those of a sparse matrix become mappings, so it is never made dense."""
    if not hasattr(matrix, "tocsr") or matrix.ndim != 2:
        return list_entries(matrix, location)
    if matrix.shape[1] != column_count:
        raise InputError(f"{location} has {matrix.shape[1]} columns, but there are {column_count} states")
    sparse = matrix.tocsr(copy=True)
    sparse.sum_duplicates()
    spans = map(slice, sparse.indptr[:-1], sparse.indptr[1:], strict=True)
    return [dict(zip(sparse.indices[span].tolist(), sparse.data[span], strict=True)) for span in spans]


def _read_action_matrices(matrices: list[Any], size: int, name: str) -> list[list[SparseRow]]:
    """Read `matrices[a][s]` as sparse rows, indexed by state and then by action."""
    by_action = [_list_matrix_rows(matrix, size, f"{name}[{a}]") for a, matrix in enumerate(matrices)]
    for a, rows in enumerate(by_action):
        if len(rows) != size or any(is_list(row) and len(row) != size for row in rows):
            raise InputError(
                f"{name}[{a}] must be a {size} by {size} matrix; the layout is {name}[action][state][next]"
            )
    return [
        [read_sparse_row(rows[s], size, f"{name}[{a}][{s}]") for a, rows in enumerate(by_action)]
        for s in range(size)
    ]


def import_mdptoolbox(transitions: Any, rewards: Any, snapper: Snapper) -> ImportedModel:
    """Read `P[a][s][t]`, or those matrices stacked, with rewards as `R[s]`, `R[s][a]` or `R[a][s][t]`."""
    if _is_matrix(transitions):
        transitions = batched(_list_stacked_rows(transitions), transitions.shape[1], strict=True)
    matrices = list_entries(transitions, "P")
    first: Any = matrices[0] if matrices else ()
    size = first.shape[0] if _is_matrix(first) else len(list_entries(first, "P[0]"))
    rows = [
        [snapper.snap_row(row, f"P[{a}][{s}]") for a, row in enumerate(choices)]
        for s, choices in enumerate(_read_action_matrices(matrices, size, "P"))
    ]
    given = list_entries(rewards, "R")
    if not (given and (_is_matrix(given[0]) or (is_list(given[0]) and all(map(is_list, given[0]))))):
        table = [list_entries(row, "R") if is_list(row) else [row] * len(matrices) for row in given]
        return ImportedModel(models.MDP.from_rows(rows, _snap_rewards(table, snapper, "R")))
    if len(given) != len(matrices):
        raise InputError(f"R[action][state][next] has {len(given)} actions, but P has {len(matrices)}")
    reward_rows = _read_action_matrices(given, size, "R")

    def compute_mean_reward(s: int, a: int) -> fmpq:
        reward = dict(reward_rows[s][a])
        terms = (p * snapper.snap_reward(reward.get(t, 0), f"R[{a}][{s}][{t}]") for t, p in rows[s][a])
        return sum(terms, ZERO)

    means = [[compute_mean_reward(s, a) for a in range(len(matrices))] for s in range(size)]
    return ImportedModel(models.MDP.from_rows(rows, means))


def import_quantecon(problem: Any, snapper: Snapper) -> ImportedModel:
    """Read a `DiscreteDP` in either formulation. Actions with reward -inf are infeasible and omitted."""
    if not (hasattr(problem, "R") and hasattr(problem, "Q")):
        raise InputError(f"expected a quantecon DiscreteDP, not {abbreviate_value(repr(problem))}")
    if getattr(problem, "s_indices", None) is None:
        size = len(problem.R)
        choices = [(s, a, r, problem.Q[s][a]) for s in range(size) for a, r in enumerate(problem.R[s])]
    else:
        size = problem.Q.shape[-1]
        columns = (problem.s_indices, problem.a_indices, problem.R, _list_matrix_rows(problem.Q, size, "Q"))
        choices = sorted(zip(*columns, strict=True), key=lambda choice: choice[:2])
    rows: list[list[SparseRow]] = [[] for _ in range(size)]
    rewards: list[list[fmpq]] = [[] for _ in range(size)]
    actions: list[list[int]] = [[] for _ in range(size)]
    for s, a, reward, row in choices:
        if reward != -inf:
            rows[s].append(snapper.snap_row(read_sparse_row(row, size, f"Q[{s}][{a}]"), f"Q[{s}][{a}]"))
            rewards[s].append(snapper.snap_reward(reward, f"R[{s}][{a}]"))
            actions[s].append(int(a))
    is_renumbered = any(feasible != list(range(len(feasible))) for feasible in actions)
    numbering = Numbering(range(size), range(size), actions) if is_renumbered else None
    return ImportedModel(models.MDP.from_rows(rows, rewards), None, numbering, actions)
