"""Translate between the state and action numbers of an imported model and those of its source.

Importing adds end states to some Gymnasium models, and omits the infeasible actions of QuantEcon models.
The Python functions hide both: they take and return the source's numbers.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from exactcheck.errors import InputError
from exactcheck.models import MDP
from exactcheck.models.rows import ZERO, abbreviate_value
from exactcheck.numbers import NEG_INF
lazy from exactcheck.language.functions import Function

#: The parameters of vocabulary functions that involve no state or action number.
_NEUTRAL_PARAMETERS = ("M", "gamma", "H", "steps", "direction", "factor")


@dataclass(frozen=True)
class Numbering:
    #: For each source state, the model's state that has its transitions.
    states: Sequence[int]
    #: For each state of the model, its source state. An end state shares this with one of `states`.
    origins: Sequence[int]
    #: For each source state, the source's number of each of the model's actions.
    actions: Sequence[Sequence[int]]

    @property
    def terminal_states(self) -> set[int]:
        """The source states in which episodes end and never act. Their end states keep their numbers."""
        return {state for state, index in enumerate(self.states) if index != state}

    def to_model_state(self, state: int) -> int:
        if not 0 <= state < len(self.states):
            raise InputError(f"there is no state {state}; the states are 0 to {len(self.states) - 1}")
        return self.states[state]

    def to_model_action(self, state: int, action: object) -> int:
        if action not in self.actions[state]:
            raise InputError(f"action {abbreviate_value(action)} is not feasible in state {state}")
        return self.actions[state].index(action)

    def to_model_set(self, states: Iterable[int]) -> tuple[int, ...]:
        """Return the model's states, end states included, that represent the source's `states`."""
        members = {self.origins[self.to_model_state(state)] for state in states}
        return tuple(index for index, origin in enumerate(self.origins) if origin in members)

    def to_model_vector(self, vector: Sequence[Any], name: str) -> tuple[Any, ...]:
        """Extend a value function or a distribution by 0 on the end states."""
        self._check_length(vector, name)
        return tuple(vector[s] if self.states[s] == i else ZERO for i, s in enumerate(self.origins))

    def to_model_policy(self, policy: Sequence[Any]) -> tuple[Any, ...]:
        self._check_length(policy, "the policy")
        choices = [self._to_model_choice(state, choice) for state, choice in enumerate(policy)]
        return tuple(choices[state] for state in self.origins)

    def _to_model_choice(self, state: int, choice: Any) -> Any:
        if not isinstance(choice, tuple):
            return self.to_model_action(state, choice)
        feasible = self.actions[state]
        if len(choice) <= feasible[-1]:
            raise InputError(f"policy[{state}] has {len(choice)} entries, but action {feasible[-1]} exists")
        weights = {self.to_model_action(state, action): p for action, p in enumerate(choice) if p != 0}
        return tuple(weights.get(action, ZERO) for action in range(len(feasible)))

    def _check_length(self, values: Sequence[Any], name: str) -> None:
        if len(values) != len(self.states):
            raise InputError(f"{name} has {len(values)} entries, but there are {len(self.states)} states")

    def to_source_set(self, states: Iterable[int]) -> tuple[int, ...]:
        return tuple(sorted({self.origins[state] for state in states}))

    def to_source_vector(self, vector: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(vector[state] for state in self.states)

    def to_source_policy(self, policy: Sequence[Any]) -> tuple[Any, ...]:
        """Translate the action, or the list of actions, of each state."""
        return tuple(
            tuple(feasible[a] for a in choice) if isinstance(choice, tuple) else feasible[choice]
            for feasible, choice in zip(self.actions, self.to_source_vector(policy), strict=True)
        )

    def to_source_table(self, table: Sequence[Sequence[Any]], filler: object) -> tuple[tuple[Any, ...], ...]:
        """Translate `table[s][a]`. An infeasible action that precedes a feasible one gets `filler`."""
        rows = (
            dict(zip(feasible, row, strict=True))
            for feasible, row in zip(self.actions, self.to_source_vector(table), strict=True)
        )
        return tuple(tuple(row.get(action, filler) for action in range(max(row) + 1)) for row in rows)

    def to_model_arguments(self, function: Function, arguments: Mapping[str, Any]) -> list[Any]:
        """Translate the arguments of a vocabulary function, by parameter name."""
        translated = dict(arguments)
        for name, value in arguments.items():
            match name:
                case "pi" if function.name == "finite_horizon_policy_value":
                    translated[name] = tuple(map(self.to_model_policy, value))
                case "pi":
                    translated[name] = self.to_model_policy(value)
                case "V" | "start" if isinstance(value, tuple):
                    translated[name] = self.to_model_vector(value, name)
                case "start" | "state" | "s":
                    translated[name] = self.to_model_state(value)
                case "targets" | "states":
                    translated[name] = self.to_model_set(value)
                case "target":
                    translated[name] = self.to_model_state(value)
                    translated["M"] = self._merge_end_state(arguments["M"], value)
                case _ if name not in _NEUTRAL_PARAMETERS:
                    raise _make_unsupported_error(function)
        return list(translated.values())

    def _merge_end_state(self, model: MDP, state: int) -> MDP:
        """Redirect transitions from the end state of `state` to its other half, to form a single target."""
        if len(halves := self.to_model_set([state])) == 1:
            return model
        rows = [
            [[(self.states[state] if t in halves else t, p) for t, p in row] for row in choices]
            for choices in model.rows
        ]
        return MDP.from_rows(rows, model.rewards)

    def to_source_result(self, function: Function, arguments: Mapping[str, Any], result: Any) -> Any:
        """Translate the result of a vocabulary function, by its declared type."""
        match function.name, function.declaration.rpartition("->")[2].strip():
            case _, "real" | "bool" | "mdp":
                return result
            case "states", _:
                return tuple(range(len(self.states)))
            case "actions", _:
                return tuple(self.actions[arguments["s"]])
            case "policies", _:
                return tuple(dict.fromkeys(map(self.to_source_policy, result)))
            case "end_components", _:
                return tuple(map(self.to_source_set, result))
            case "travel_times", _ if len(self.origins) == len(self.states):
                return result
            case "chain", _:
                return tuple(map(self.to_source_vector, self.to_source_vector(result)))
            case "finite_horizon_value" | "finite_horizon_policy_value", _:
                return tuple(map(self.to_source_vector, result))
            case _, "vector":
                return self.to_source_vector(result)
            case _, "policy" | "list[list[nat]]":
                return self.to_source_policy(result)
            case _, "list[policy]":
                return tuple(map(self.to_source_policy, result))
            case name, "list[vector]":
                return self.to_source_table(result, NEG_INF if name.endswith("q_values") else ZERO)
        raise _make_unsupported_error(function)

    def derive_for(self, function: Function) -> Numbering | None:
        """Return the numbering of the model that `function` returns."""
        if function.name != "under_policy":
            return self
        has_end_states = len(self.origins) > len(self.states)
        return replace(self, actions=[range(1)] * len(self.states)) if has_end_states else None


def _make_unsupported_error(function: Function) -> InputError:
    return InputError(
        f"{function.name} cannot use the state and action numbers of an imported model's source; "
        "pass M.expand() in place of M"
    )
