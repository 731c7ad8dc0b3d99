"""The common form of a PRISM or JANI model: variables, and guarded commands that synchronize."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from exactcheck.errors import InputError, format_suggestion, prefix_errors
from exactcheck.formats.prism.terms import Domain, Scope, Term, Variable, format_value, make_literal
from exactcheck.numbers import Infinity, parse_number


class Assignment(NamedTuple):
    variable: Variable
    value: Term
    #: JANI's index. Levels run in ascending order, and the assignments of one level are simultaneous.
    level: int = 0


class Update(NamedTuple):
    probability: Term
    assignments: Sequence[Assignment]


@dataclass(frozen=True, eq=False)
class Command:
    guard: Term
    updates: Sequence[Update]
    location: str


class Synchronization(NamedTuple):
    """Each way to take one enabled command from every group is a choice."""

    action: str
    groups: Sequence[Sequence[Command]]


class RewardStructure(NamedTuple):
    state_reward: Term
    action_rewards: Mapping[str, Term]
    #: A transient variable whose expected value after a step is added to the step's reward.
    step_variable: Variable | None = None


class Constant(NamedTuple):
    name: str
    location: str
    #: Both are compiled on demand, since they may refer to constants that are declared later.
    compile_domain: Callable[[], Domain]
    compile_value: Callable[[], Term] | None


@dataclass
class Program:
    path: str
    is_dtmc: bool = False
    #: The names that a query may use. Those of labels include their quotes.
    scope: Scope = field(default_factory=Scope)
    variables: list[Variable] = field(default_factory=list)
    #: The fields of JANI's transient variables. They are nonzero only during a step.
    transient_mask: int = 0
    #: Conditions on the initial states, in addition to the initial values of the variables.
    initial_conditions: list[Term] = field(default_factory=list)
    #: In the order of the choices of a state.
    synchronizations: list[Synchronization] = field(default_factory=list)
    rewards: dict[str, Callable[[], RewardStructure]] = field(default_factory=dict)
    #: The reward structure of a bare `R`, if the language defines one.
    default_reward: str | None = None

    def add_variable(self, name: str, domain: Domain, initial: Term | None) -> Variable:
        shift = self.variables[-1].mask.bit_length() if self.variables else 0
        self.variables.append(Variable(name, domain, shift, initial and initial.require_type(domain.type)))
        return self.variables[-1]

    def define_constants(self, constants: Sequence[Constant], values: Mapping[str, str]) -> None:
        """Add `constants` to the scope. `values` must define exactly those that the file leaves open."""
        undefined = [constant.name for constant in constants if constant.compile_value is None]
        for name in values:
            if name not in undefined:
                hint = format_suggestion(name, undefined)
                raise InputError(f"{self.path} has no undefined constant {name!r} to set{hint}")
        if missing := [f"{name}=..." for name in undefined if name not in values]:
            raise InputError(
                f"{self.path} has constants without a value; add --constants {','.join(missing)}"
            )
        for constant in constants:
            self.scope.define_name(
                constant.name, partial(_compile_constant, constant, values), constant.location
            )


def _compile_constant(constant: Constant, values: Mapping[str, str]) -> Term:
    domain = constant.compile_domain()
    term = (
        constant.compile_value()
        if constant.compile_value
        else _parse_constant(constant, values[constant.name])
    )
    value = term.require_type(domain.type).evaluate_constant()
    if value not in domain:
        raise InputError(f"{constant.location}: {constant.name} is {format_value(value)}, outside {domain}")
    return term


def _parse_constant(constant: Constant, text: str) -> Term:
    if text.lower() in ("true", "false"):
        return make_literal(text.lower() == "true", constant.location)
    with prefix_errors(f"the constant {constant.name}"):
        if isinstance(value := parse_number(text), Infinity):
            raise InputError(f"expected a finite number, got {text}")
    return make_literal(value, constant.location)
