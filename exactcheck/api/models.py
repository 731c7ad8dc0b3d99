"""The public model classes, built from any type of number or from the objects of other libraries."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, Self

from exactcheck import models
from exactcheck.errors import InputError
from exactcheck.interop import environments, exporters, importers
from exactcheck.interop.numbering import Numbering
from exactcheck.interop.snapping import Snap, Snapper
from exactcheck.interop.values import Values, list_entries, read_numbers, to_fraction, to_python_number
from exactcheck.models.rows import ZERO
from exactcheck.numbers import NEG_INF
lazy from exactcheck.api.model_files import read_model_file
lazy from exactcheck.formats.drn_writer import format_drn_lines, write_drn

type Labels = Mapping[str, Iterable[int]]
type Tolerance = float | Fraction | str | None


class Model:
    #: The core's model, whose entries are `fmpq`s.
    exact: Any
    #: The source's state and action numbers, if those of `exact` differ.
    numbering: Numbering | None = None

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.numbering.states) if self.numbering else int(self.exact.size)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and bool(self.exact == other.exact)

    def __hash__(self) -> int:
        return hash(self.exact)

    @classmethod
    def wrap_exact(cls, exact: object) -> Self:
        model = object.__new__(cls)
        model.exact = exact
        return model


class _DecisionProcess(Model):
    @property
    def action_counts(self) -> Values[int]:
        """The number of feasible actions of each state."""
        return Values(map(len, self.numbering.actions) if self.numbering else self.exact.action_counts)

    @property
    def P(self) -> Values[Values[Values[Fraction]]]:
        """`P[s][a][t]`, dense, without the probability of entering an end state. Rebuilt on each access."""
        table: Sequence[Sequence[Sequence[Any]]] = [
            [self.exact.get_dense_row(s, a) for a in range(count)]
            for s, count in enumerate(self.exact.action_counts)
        ]
        if numbering := self.numbering:
            table = [list(map(numbering.to_source_vector, choices)) for choices in table]
            table = numbering.to_source_table(table, [ZERO] * self.size)
        return Values(map(_convert_table, table))

    def successors(self, state: int, action: int) -> dict[int, Fraction]:
        """Return the positive entries of `P[state][action]`."""
        if not (numbering := self.numbering):
            return {t: to_fraction(p) for t, p in self.exact.rows[state][action]}
        row = self.exact.rows[numbering.to_model_state(state)][numbering.to_model_action(state, action)]
        origins = numbering.origins
        return {origins[t]: to_fraction(p) for t, p in row if numbering.states[origins[t]] == t}


def _convert_table(rows: Iterable[Iterable[Any]]) -> Values[Values[Fraction]]:
    return Values(Values(map(to_python_number, row)) for row in rows)


class MDP(_DecisionProcess):
    """An immutable MDP with transitions `P[state][action][next]` and rewards `r[state][action]`.

    An entry is an int, a `Fraction`, a string, a sympy or numpy number, or a float, which is read as its
    shortest decimal. A row is dense or a mapping, and must sum to exactly 1. `P` may also be a matrix of
    shape `(S * A, S)`, with `P[s][a]` in row `s * A + a`.

    >>> M = MDP([[["1/3", "2/3"], {0: 1}], [[0.1, 0.9]]], [[0, 1], [2]])
    >>> M.action_counts, M.P[1][0]
    ([2, 1], [Fraction(1, 10), Fraction(9, 10)])
    """

    exact: models.MDP
    #: The changes that snapping made, if the model was imported from floats.
    snap: Snap | None = None
    #: For each state, the source's index of each action, if the source had infeasible actions.
    source_actions: Sequence[Sequence[int]] | None = None
    _labels: Mapping[str, Sequence[int]] | None = None

    def __init__(self, P: Any, r: Any = None, labels: Labels | None = None) -> None:
        rows, rewards = importers.read_exact_tables(P, r, "r")
        try:
            self.exact = models.MDP.from_rows(rows, rewards)
        except InputError as error:
            hint = "; MDP.from_floats snaps rounded entries" if "sums to" in str(error) else ""
            raise InputError(f"{error}{hint}") from None
        self._set_labels(labels)

    def _set_labels(self, labels: Labels | None) -> Self:
        self._labels = {}
        for name, members in (labels or {}).items():
            states = read_numbers(members, f"labels[{name!r}]")
            if invalid := [s for s in states if type(s) is not int or not 0 <= s < self.size]:
                raise InputError(f"labels[{name!r}] has {invalid[0]}, but states are 0 to {self.size - 1}")
            self._labels[name] = sorted(set(states))
        return self

    @property
    def r(self) -> Values[Values[Fraction]]:
        """`r[s][a]`."""
        rewards = self.exact.rewards
        return _convert_table(self.numbering.to_source_table(rewards, NEG_INF) if self.numbering else rewards)

    @property
    def labels(self) -> dict[str, Values[int]]:
        """Named sets of states, which queries can refer to. They play no part in equality."""
        translate = self.numbering.to_source_set if self.numbering else tuple
        return {name: Values(translate(states)) for name, states in (self._labels or {}).items()}

    def __repr__(self) -> str:
        snap = f"; {self.snap}" if self.snap and self.snap.changed else ""
        return f"<MDP with {self.size} states and {sum(self.action_counts)} state-action pairs{snap}>"

    def expand(self) -> Self:
        """Return the model that statements and exported files use, in its own state and action numbers.

        It includes the end states that `from_gymnasium` adds, and numbers feasible actions consecutively.
        """
        model = self.wrap_exact(self.exact)
        model._labels, model.snap = self._labels, self.snap
        return model

    @classmethod
    def from_floats(
        cls, P: Any, r: Any = None, labels: Labels | None = None, *, tolerance: Tolerance = None
    ) -> Self:
        """Build a model from floats, moving each by its rounding error, or by at most `tolerance`.

        >>> M = MDP.from_floats([[[1 / 3] * 3]] * 3, [[2 / 7]] * 3)
        >>> M.P[0][0][0], M.r[0][0]
        (Fraction(1, 3), Fraction(2, 7))
        >>> print(M.snap)
        12 entries were snapped, by at most 3.33e-17 (at P[0][0][0])
        """
        snapper = Snapper(tolerance)
        return cls._wrap_imported(importers.import_floats(P, r, snapper), snapper)._set_labels(labels)

    @classmethod
    def from_mdptoolbox(cls, P: Any, R: Any, *, tolerance: Tolerance = None) -> Self:
        """Import pymdptoolbox's `P[action][state][next]`, dense or sparse, and any of its forms of `R`."""
        snapper = Snapper(tolerance)
        return cls._wrap_imported(importers.import_mdptoolbox(P, R, snapper), snapper)

    @classmethod
    def from_quantecon(cls, problem: Any, *, tolerance: Tolerance = None) -> Self:
        """Import a `DiscreteDP` in either formulation. Its feasible actions keep their numbers."""
        snapper = Snapper(tolerance)
        return cls._wrap_imported(importers.import_quantecon(problem, snapper), snapper)

    @classmethod
    def from_gymnasium(cls, environment: Any, *, tolerance: Tolerance = None) -> Self:
        """Import a tabular environment or its `env.unwrapped.P`, with the labels "init" and "terminal".

        No reward follows a terminating outcome. Wrappers and options that bypass `P` raise `InputError`.
        """
        snapper = Snapper(tolerance)
        return cls._wrap_imported(environments.import_gymnasium(environment, snapper), snapper)

    @classmethod
    def _wrap_imported(cls, imported: importers.ImportedModel, snapper: Snapper) -> Self:
        model = cls.wrap_exact(imported.model)._set_labels(imported.labels)
        model.numbering = imported.numbering
        model.snap, model.source_actions = snapper.report, imported.source_actions
        return model

    @classmethod
    def from_file(
        cls,
        path: str | PathLike[str],
        reward: str | None = None,
        constants: Mapping[str, object] | None = None,
    ) -> Self:
        """Read a TOML, DRN, PRISM or JANI file, with its labels and the named reward model."""
        labelled = read_model_file(
            Path(path), {name: str(value) for name, value in (constants or {}).items()}
        )
        model = cls.wrap_exact(labelled.get_mdp(reward))
        model._labels = labelled.labels
        return model

    def policy_from_source(self, policy: Any) -> Values[int]:
        """Return `policy` as a list of integers, after checking that each action is feasible."""
        actions = read_numbers(policy, "policy")
        self._to_exact_policy(actions)
        return Values(actions)

    def _to_exact_policy(self, actions: Sequence[Any]) -> models.Policy:
        return models.as_policy(
            self.exact, self.numbering.to_model_policy(actions) if self.numbering else actions
        )

    def _list_action_numbers(self) -> list[Sequence[int]]:
        if self.numbering:
            return [self.numbering.actions[origin] for origin in self.numbering.origins]
        return [range(count) for count in self.exact.action_counts]

    def to_toml(self, path: str | PathLike[str] | None = None) -> str:
        """Return the model as TOML for `exactcheck solve`, and write it to `path` if that is given."""
        return exporters.write_if_requested(
            exporters.format_model_toml(self.exact, self.expand().labels), path
        )

    def to_drn(self, path: str | PathLike[str] | None = None) -> str:
        """Return the model in Storm's format, and write it to `path` if given, as an archive for .gz."""
        text = "".join(format_drn_lines(self.exact, self.expand().labels))
        if path is not None:
            write_drn(Path(path), text)
        return text

    def to_dot(self, path: str | PathLike[str] | None = None, *, policy: Any = None) -> str:
        """Return the model for Graphviz, with the actions of `policy` in bold."""
        exact_policy = None if policy is None else self._to_exact_policy(read_numbers(policy, "policy"))
        text = exporters.format_dot(
            self.exact, self.expand().labels, self._list_action_numbers(), exact_policy
        )
        return exporters.write_if_requested(text, path)

    def to_networkx(self) -> Any:
        """Return a `MultiDiGraph` with an edge `(s, t, action)` for each transition.

        Edges have a `probability` and their action's `reward`, and nodes have `labels`.
        """
        return exporters.build_graph(self.exact, self.expand().labels, self._list_action_numbers())


class SSP(_DecisionProcess):
    """A shortest-path problem with costs `c[state][action]`. The mass missing from a row goes to the goal."""

    exact: models.SSP

    def __init__(self, P: Any, c: Any) -> None:
        self.exact = models.SSP.from_rows(*importers.read_exact_tables(P, c, "c"))

    @property
    def c(self) -> Values[Values[Fraction]]:
        """`c[s][a]`."""
        return _convert_table(self.exact.costs)

    def __repr__(self) -> str:
        return f"<SSP with {self.size} states besides the goal>"


class Averager(Model):
    """The map `V[y] -> b[y] k[y] + sum(B[y][z] V[z] for z)`."""

    exact: models.Averager

    def __init__(self, k: Any, b: Any, B: Any) -> None:
        matrix = [read_numbers(row, f"B[{y}]") for y, row in enumerate(list_entries(B, "B"))]
        self.exact = models.Averager(read_numbers(k, "k"), read_numbers(b, "b"), matrix)

    def __repr__(self) -> str:
        return f"Averager(k={list(self.exact.k)}, b={list(self.exact.b)}, B={list(map(list, self.exact.B))})"
