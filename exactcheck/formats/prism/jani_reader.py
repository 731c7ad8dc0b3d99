"""Read a JANI model (https://jani-spec.org), with derived operators, functions and arrays.

JSON values carry no line, so errors give the path of the element, such as `automata[0].edges[3]`.
"""

import json
import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from flint import fmpq

from exactcheck.errors import InputError, format_suggestion, prefix_errors
from exactcheck.formats.prism.program import (
    Assignment,
    Command,
    Constant,
    Program,
    RewardStructure,
    Synchronization,
    Update,
)
from exactcheck.formats.prism.terms import (
    ARRAY,
    BOOL,
    NUMBER,
    Domain,
    Scope,
    Term,
    Variable,
    apply_operator,
    cache_term,
    make_literal,
)
from exactcheck.models.rows import abbreviate_value
from exactcheck.numbers import parse_number

type Json = Any

MAX_ARRAY_LENGTH = 100_000
#: Function calls and array constructors are expanded, which can multiply the size of a model.
MAX_EXPANSIONS = 200_000

_DOMAINS = {"bool": Domain(BOOL), "int": Domain(NUMBER, True), "real": Domain(NUMBER)}
_SYMBOLS = {"∨": "|", "∧": "&", "¬": "!", "⇒": "=>", "≠": "!=", "≤": "<=", "≥": ">=", "aa": "element"}


def read_jani(text: str, path: str, constants: Mapping[str, str]) -> Program:
    try:
        with prefix_errors(path):
            document = json.loads(text, parse_float=parse_number, parse_int=parse_number)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}:{error.lineno}: not valid JSON: {error.msg} at column {error.colno}"
        ) from None
    with _report_malformed(path):
        return _Reader(path).build_program(document, constants)


@contextmanager
def _report_malformed(location: str) -> Iterator[None]:
    """Report a failed access to the JSON document as bad input."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{location}: {error} is missing or is not declared") from None
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{location}: a value has the wrong JSON type for JANI ({error})") from None


class _Reader:
    def __init__(self, path: str) -> None:
        self.program = Program(path)
        #: The names that the model's own expressions may use. A query sees `program.scope`.
        self.globals = Scope(self.program.scope)
        #: By the declaring scope and the name.
        self.variables: dict[Scope, dict[str, Variable]] = defaultdict(dict)
        self.functions: dict[tuple[Scope, str], Json] = {}
        #: For each transient variable, alternating conditions on a location and the values there.
        self.location_values: dict[Variable, list[Term]] = {}
        self.assigned: set[Variable] = set()
        self.expansion_count = 0

    def build_program(self, document: Json, constants: Mapping[str, str]) -> Program:
        program, path = self.program, self.program.path
        if (kind := document["type"].upper()) not in ("MDP", "DTMC"):
            raise InputError(f"{path}: {abbreviate_value(kind)} models are not supported, only MDP and DTMC")
        program.is_dtmc = kind == "DTMC"
        program.define_constants([self.read_constant(x) for x in document.get("constants", ())], constants)
        self.read_declarations(document, self.globals, "", path)
        system = document["system"]
        automata = {
            automaton["name"]: (index, automaton) for index, automaton in enumerate(document["automata"])
        }
        names = [element["automaton"] for element in system["elements"]]
        if any(element.get("input-enable") for element in system["elements"]):
            raise InputError(f"{path}: system.elements: input-enable is not supported")
        edges = []
        for position, name in enumerate(names):
            index, automaton = automata[name]
            prefix = f"{name}_" if names.index(name) == position else f"{name}_{position}_"
            with _report_malformed(location := f"{path}: automata[{index}]"):
                edges.append(self.read_automaton(automaton, prefix, location))
        if len(edges) == 1 and "syncs" not in system:
            program.synchronizations = [Synchronization(x, [group]) for x, group in edges[0].items()]
        else:
            program.synchronizations = [Synchronization("", [x[""]]) for x in edges]
        for index, sync in enumerate(system.get("syncs", ())):
            if len(vector := sync["synchronise"]) != len(edges) or not any(vector):
                raise InputError(
                    f"{path}: system.syncs[{index}] must have {len(edges)} entries, not all null"
                )
            groups = [commands[action] for commands, action in zip(edges, vector, strict=True) if action]
            # In Storm's order of choices, the edge of the first automaton varies fastest.
            program.synchronizations.append(Synchronization("", groups[::-1]))
        self.export_variables()
        return program

    def read_constant(self, node: Json) -> Constant:
        location = f"{self.program.path}: the constant {node['name']}"
        report = _report_malformed(location)
        domain = report(partial(self.read_domain, node["type"], self.globals, location))
        value = report(partial(self.compile_term, node.get("value"), self.globals, location))
        return Constant(node["name"], location, domain, value if "value" in node else None)

    def read_domain(self, node: Json, scope: Scope, location: str) -> Domain:
        match node:
            case "bool" | "int" | "real":
                return _DOMAINS[node]
            case {"kind": "array", "base": base}:
                element = self.read_domain(base, scope, location)
                return replace(element, type=element.type + ARRAY)
            case {"kind": "bounded", "base": "int" | "real" as base}:
                low, high = (
                    self.compile_constant(node[key], scope, location) if key in node else None
                    for key in ("lower-bound", "upper-bound")
                )
                return replace(_DOMAINS[base], low=low, high=high)
        raise InputError(f"{location}: the type {abbreviate_value(node)} is not supported")

    def read_declarations(self, node: Json, scope: Scope, prefix: str, location: str) -> None:
        """Read the functions, variables and initial condition of the model or of an automaton."""
        self.functions |= {(scope, x["name"]): x for x in node.get("functions", ())}
        for index, declaration in enumerate(node.get("variables", ())):
            name, where = declaration["name"], f"{location}: variables[{index}]"
            is_transient = declaration.get("transient", False)
            has_initial = is_transient or "initial-value" in declaration
            initial = self.compile_term(declaration["initial-value"], scope, where) if has_initial else None
            domain = self.read_domain(declaration["type"], scope, where)
            variable = self.variables[scope][name] = self.program.add_variable(prefix + name, domain, initial)
            scope.define_name(name, variable.make_term(), where)
            if initial and is_transient:
                # The initial value is encoded first, so it is the value of a cleared field.
                initial.evaluate_constant()
                variable.encode_term(initial, 0)
                self.program.transient_mask |= variable.mask
                self.location_values[variable] = []
        if "restrict-initial" in node:
            term = self.compile_term(node["restrict-initial"]["exp"], scope, f"{location}: restrict-initial")
            self.program.initial_conditions.append(term.require_type(BOOL))

    def read_automaton(self, node: Json, prefix: str, location: str) -> dict[str, list[Command]]:
        """The commands of each action. The automaton's location becomes a variable."""
        scope = Scope(self.globals)
        indices = {x["name"]: make_literal(index) for index, x in enumerate(node["locations"])}
        counter = self.program.add_variable(
            f"{prefix}location", Domain(NUMBER, True, 0, len(indices) - 1), None
        )
        is_at = {name: apply_operator("=", [counter.make_term(), x], location) for name, x in indices.items()}
        self.read_declarations(node, scope, prefix, location)
        initial = [is_at[name] for name in node["initial-locations"]]
        self.program.initial_conditions.append(apply_operator("|", initial, location))
        for index, entry in enumerate(node["locations"]):
            where = f"{location}.locations[{index}]"
            for variable, value, _ in self.read_assignments(entry.get("transient-values", ()), scope, where):
                if variable not in self.location_values:
                    raise InputError(f"{where}: {variable.name} is not a transient variable")
                self.location_values[variable] += [is_at[entry["name"]], value]
        commands = defaultdict(list)
        for index, edge in enumerate(node["edges"]):
            with _report_malformed(where := f"{location}.edges[{index}]"):
                if "rate" in edge:
                    raise InputError(f"{where}: an edge of an MDP or DTMC has no rate")
                guard = self.compile_term(edge["guard"]["exp"] if "guard" in edge else True, scope, where)
                updates = []
                for target in edge["destinations"]:
                    weight = target["probability"]["exp"] if "probability" in target else 1
                    # Storm also writes assignments on the edge itself.
                    nodes = [*edge.get("assignments", ()), *target.get("assignments", ())]
                    assignments = self.read_assignments(nodes, scope, where)
                    self.assigned.update(x.variable for x in assignments)
                    assignments.append(Assignment(counter, indices[target["location"]]))
                    updates.append(
                        Update(self.compile_term(weight, scope, where).require_type(NUMBER), assignments)
                    )
                guard = apply_operator("&", [is_at[edge["location"]], guard], where)
                commands[edge.get("action", "")].append(Command(guard, updates, where))
        return commands

    def read_assignments(self, nodes: Json, scope: Scope, location: str) -> list[Assignment]:
        assignments: list[Assignment] = []
        # For each array and level, the position of the assignment that collects its elements.
        arrays: dict[tuple[Variable, int], int] = {}
        for node in nodes:
            target, level = node["ref"], operator.index(node.get("index", 0))
            indices: list[Term] = []
            while not isinstance(target, str):
                indices.insert(0, self.compile_term(target["index"], scope, location))
                target = target["exp"]
            variable = self.variables[scope].get(target) or self.variables[self.globals][target]
            value = self.compile_term(node["value"], scope, location)
            position = arrays.setdefault((variable, level), len(assignments)) if indices else len(assignments)
            if position == len(assignments):
                assignments.append(Assignment(variable, variable.make_term(location), level))
            value = _store_value(assignments[position].value, indices, value, location)
            assignments[position] = Assignment(variable, value.require_type(variable.domain.type), level)
        return assignments

    def export_variables(self) -> None:
        """Make the variables available to queries, and the transient ones also as labels and rewards."""
        program = self.program
        commands = [x for sync in program.synchronizations for group in sync.groups for x in group]
        terms = [x.guard for x in commands] + program.initial_conditions
        for probability, assignments in (update for command in commands for update in command.updates):
            terms += [probability, *(x.value for x in assignments)]
        terms += [term for cases in self.location_values.values() for term in cases]
        ambiguous = {variable for variable, cases in self.location_values.items() if cases}
        for term in terms:
            for variable in term.variables & ambiguous:
                raise InputError(
                    f"{term.location}: only a query may read {variable.name}, which locations set"
                )
        for variable in (x for variables in self.variables.values() for x in variables.values()):
            name, term = variable.name, variable.make_term(program.path)
            if variable in self.location_values:
                term = cache_term(self.select_location_value(variable), name)
                if term.type == BOOL and name != "init":
                    program.scope.define_name(f'"{name}"', term, program.path)
                elif term.type == NUMBER:
                    program.rewards[name] = partial(self.build_reward, variable, term)
            program.scope.define_name(name, term, program.path)

    def select_location_value(self, variable: Variable) -> Term:
        cases = self.location_values[variable]
        if len({condition.variables for condition in cases[::2]}) > 1:
            raise InputError(f"{cases[-1].location}: locations of two automata set {variable.name}")
        return apply_operator("?", [*cases, variable.make_term()], self.program.path)

    def build_reward(self, variable: Variable, state_reward: Term) -> RewardStructure:
        if variable in self.assigned and variable.read(0) != 0:
            raise InputError(f"{self.program.path}: the reward {variable.name} must have the initial value 0")
        return RewardStructure(state_reward, {}, variable if variable in self.assigned else None)

    def compile_constant(self, node: Json, scope: Scope, location: str) -> Any:
        return self.compile_term(node, scope, location).require_type(NUMBER).evaluate_constant()

    def compile_term(self, node: Json, scope: Scope, location: str) -> Term:
        children: list[Json]
        match node:
            case str():
                return scope.resolve_name(node, location)
            case int() | fmpq():
                return make_literal(node, location)
            case {"constant": "e"}:
                symbol, children = "exp", [1]
            case {"op": "call"}:
                return self.compile_call(node, scope, location)
            case {"op": "ac"}:
                return self.compile_array(node, scope, location)
            case {"op": "av", "elements": [_, *_] as children}:
                symbol = "array"
            case {"op": "ite"}:
                symbol, children = "?", []
                while isinstance(node, dict) and node.get("op") == "ite":
                    children += [node["if"], node["then"]]
                    node = node["else"]
                children.append(node)
            case {"op": "-", "left": left, "right": right}:
                symbol, children = "+", [left, {"op": "-", "exp": right}]
            case {"op": "∨" | "∧" | "+" as symbol}:
                # Converters write long chains as deep trees.
                children = []
                while isinstance(node, dict) and node.get("op") == symbol:
                    children.append(node["right"])
                    node = node["left"]
                children = [node, *reversed(children)]
            case {"op": str(symbol)} if "left" in node or "exp" in node:
                children = [node[key] for key in ("left", "right", "exp", "index") if key in node]
            case _:
                raise InputError(f"{location}: the expression {abbreviate_value(node)} is not supported")
        operands = [self.compile_term(child, scope, location) for child in children]
        return apply_operator(_SYMBOLS.get(symbol, symbol), operands, location)

    def compile_call(self, node: Json, scope: Scope, location: str) -> Term:
        name, owner = node["function"], scope
        while (owner, name) not in self.functions and owner.parent is not None:
            owner = owner.parent
        if (owner, name) not in self.functions:
            hint = format_suggestion(name, (known for _, known in self.functions))
            raise InputError(f"{location}: the function {name} is not defined{hint}")
        function = self.functions[owner, name]
        names = [parameter["name"] for parameter in function["parameters"]]
        if len(names) != len(node["args"]):
            raise InputError(f"{location}: {name} takes {len(names)} arguments, got {len(node['args'])}")
        arguments = (self.compile_term(argument, scope, location) for argument in node["args"])
        return self.expand_body(function["body"], owner, dict(zip(names, arguments, strict=True)), location)

    def compile_array(self, node: Json, scope: Scope, location: str) -> Term:
        length = self.compile_constant(node["length"], scope, location)
        if type(length) is not int or not 0 < length <= MAX_ARRAY_LENGTH:
            raise InputError(f"{location}: an array has length {length}; expected 1 to {MAX_ARRAY_LENGTH:,}")
        elements = [
            self.expand_body(node["exp"], scope, {node["var"]: make_literal(i)}, location)
            for i in range(length)
        ]
        return apply_operator("array", elements, location)

    def expand_body(self, body: Json, scope: Scope, bindings: Mapping[str, Term], location: str) -> Term:
        self.expansion_count += 1
        if self.expansion_count > MAX_EXPANSIONS:
            raise InputError(
                f"{location}: calls and array constructors expand more than {MAX_EXPANSIONS:,} times"
            )
        inner = Scope(scope, definitions={name: cache_term(term, name) for name, term in bindings.items()})
        return self.compile_term(body, inner, location)


def _store_value(current: Term, indices: list[Term], value: Term, location: str) -> Term:
    """`current` with `value` at the nested position `indices`."""
    if not indices:
        return value
    element = apply_operator("element", [current, indices[0]], location)
    stored = _store_value(element, indices[1:], value, location)
    return apply_operator("store", [current, indices[0], stored], location)
