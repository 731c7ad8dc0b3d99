"""Read the PRISM language. Lark parses it with `grammar.lark`, and this module compiles the tree."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial, reduce
from itertools import batched
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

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

#: A `lark.Tree` or a `lark.Token`. The grammar fixes the shape of each.
type Node = Any

_DOMAINS = {"bool": Domain(BOOL), "int": Domain(NUMBER, True), "const": Domain(NUMBER, True)}
_UNSUPPORTED_TYPES = {"ctmc", "stochastic", "ctmdp", "ma", "pta", "pomdp", "popta", "smg", "csg"}
_parse_decimal = lru_cache(1024)(parse_number)


@cache
def _build_parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", start=["model", "expression"])


def _parse_text(text: str, start: str, locate: Callable[[Any], str]) -> Node:
    try:
        return _build_parser().parse(text, start)
    except UnexpectedCharacters as error:
        raise InputError(f"{locate(error)}: unexpected character {error.char!r}") from None
    except UnexpectedToken as error:
        if start == "model" and error.token in _UNSUPPORTED_TYPES:
            problem = f"{error.token.upper()} models are not supported, only MDP and DTMC"
        elif error.token.type == "$END":
            problem = "unexpected end of input"
        else:
            hint = "; is a ';' missing before it?" if "SEMICOLON" in (error.accepts or ()) else ""
            problem = f"unexpected {abbreviate_value(error.token.value)!r} at column {error.column}{hint}"
        raise InputError(f"{locate(error)}: {problem}") from None


def compile_formula(text: str, scope: Scope) -> Term:
    """Compile a state formula or a constant expression of a query."""

    def locate(_: object) -> str:
        return f"in {abbreviate_value(text)!r}"

    return _compile_expression(_parse_text(text, "expression", locate), scope, locate)


def _compile_expression(node: Node, scope: Scope, locate: Callable[[Any], str]) -> Term:
    if isinstance(node, Token):
        if node.type in ("NAME", "LABEL"):
            return scope.resolve_name(node.value, locate(node))
        if node.type != "NUMBER" or (node.isdigit() and len(node) < 20):
            return make_literal(int(node) if node.isdigit() else node == "true", locate(node))
        with prefix_errors(locate(node)):
            return make_literal(_parse_decimal(node.value), locate(node))
    children = node.children
    if node.data in ("call", "unary"):
        name, *arguments = children
        if name == "func" and len(arguments) > 1 and isinstance(arguments[0], Token):
            name, *arguments = arguments
        operands = [_compile_expression(argument, scope, locate) for argument in arguments]
        return apply_operator(scope.renaming.get(name, name.value), operands, locate(name))
    operands = [_compile_expression(child, scope, locate) for child in children[::2]]
    symbols, location = [token.value for token in children[1::2]], locate(children[1])
    if node.data == "sum":
        signed = zip(["+", *symbols], operands, strict=True)
        operands = [term if sign == "+" else apply_operator("-", [term], location) for sign, term in signed]
        return apply_operator("+", operands, location)
    if symbols[0] in ("?", "&", "|"):
        return apply_operator(symbols[0], operands, location)
    term = operands[0]
    for symbol, operand in zip(symbols, operands[1:], strict=True):
        term = apply_operator(symbol, [term, operand], location)
    return term


def read_prism(text: str, path: str, constants: Mapping[str, str]) -> Program:
    return _Reader(text, path).build_program(constants)


class _Reader:
    def __init__(self, text: str, path: str) -> None:
        self.program = Program(path)
        self.declarations = _parse_text(text, "model", self.format_location).children
        #: For each module, its commands with their actions. An unlabelled command has the action "".
        self.modules: dict[str, list[tuple[str, Command]]] = {}

    def format_location(self, node: Node) -> str:
        if not hasattr(node, "line"):
            node = next(node.scan_values(lambda value: isinstance(value, Token)))
        return f"{self.program.path}:{node.line}"

    def compile_term(self, node: Node, scope: Scope | None = None) -> Term:
        return _compile_expression(node, scope or self.program.scope, self.format_location)

    def find_declarations(self, *kinds: str) -> list[list[Node]]:
        return [node.children for node in self.declarations if node.data in kinds]

    def find_unique(self, kind: str) -> Node | None:
        nodes = [node for (node,) in self.find_declarations(kind)]
        if len(nodes) > 1:
            raise InputError(
                f"{self.format_location(nodes[1])}: a second {kind.replace('_', ' ')} declaration"
            )
        return nodes[0] if nodes else None

    def build_program(self, constants: Mapping[str, str]) -> Program:
        program, scope = self.program, self.program.scope
        program.is_dtmc = self.find_unique("model_type") in ("dtmc", "probabilistic")
        program.define_constants(
            [self.read_constant(*x) for x in self.find_declarations("constant")], constants
        )
        self.define_formulas(scope)
        init = self.find_unique("init")
        modules = self.expand_modules()
        shared = self.declare_variables(
            [x for (x,) in self.find_declarations("global_variable")], scope, init
        )
        local = {
            name: self.declare_variables([x for x in body if x.data == "variable"], inner, init)
            for name, (body, inner) in modules.items()
        }
        for name, (body, inner) in modules.items():
            commands = [x for x in body if x.data == "command"]
            self.modules[name] = [self.read_command(x, inner, shared | local[name]) for x in commands]
        if init is not None:
            program.initial_conditions.append(self.compile_term(init).require_type(BOOL))
        system = self.find_unique("system")
        program.synchronizations = self.compose_all() if system is None else self.compose_system(system)
        self.read_rewards()
        for name, node in self.find_declarations("label"):
            term, quoted = self.compile_term(node).require_type(BOOL), f'"{name.strip('"')}"'
            if quoted in ('"init"', '"deadlock"'):
                raise InputError(
                    f"{self.format_location(name)}: the label {quoted} is built in; rename this one"
                )
            scope.define_name(quoted, cache_term(term, quoted), self.format_location(name))
        return program

    def read_constant(self, kind: Node, name: Token, value: Node | None) -> Constant:
        domain = _DOMAINS.get(kind.children[-1], Domain(NUMBER))
        compile_value = None if value is None else partial(self.compile_term, value)
        return Constant(name.value, self.format_location(name), lambda: domain, compile_value)

    def define_formulas(self, scope: Scope) -> None:
        for name, node in self.find_declarations("formula"):
            scope.define_name(name.value, partial(self.compile_term, node, scope), self.format_location(name))

    def expand_modules(self) -> dict[str, tuple[list[Node], Scope]]:
        """The body and the scope of each module. A renaming also applies inside the formulas that it uses."""
        bodies = {name: body for name, *body in self.find_declarations("module")}
        modules: dict[str, tuple[list[Node], Scope]] = {}
        for name, *body in self.find_declarations("module", "renamed_module"):
            location, scope = self.format_location(name), self.program.scope
            if name in modules:
                raise InputError(f"{location}: the module {name} is defined twice")
            if body and isinstance(body[0], Token):
                base, *names = (token.value for token in body)
                if base not in bodies:
                    raise InputError(
                        f"{location}: no module {base} with a body{format_suggestion(base, bodies)}"
                    )
                body, scope = bodies[base], Scope(scope, dict(batched(names, 2, strict=True)))
                self.define_formulas(scope)
                for old in names[::2]:
                    if old in scope.definitions or names[::2].count(old) > 1:
                        raise InputError(
                            f"{location}: cannot rename {old}, which is a formula or is renamed twice"
                        )
            modules[name.value] = body, scope
        if not modules:
            raise InputError(f"{self.program.path}: the file has no module")
        return modules

    def declare_variables(
        self, nodes: Sequence[Node], scope: Scope, init: Node | None
    ) -> dict[str, Variable]:
        variables = {}
        for token, kind, start in (node.children for node in nodes):
            name, location = scope.renaming.get(token, token.value), self.format_location(token)
            if kind.data == "range":
                ends = [
                    self.compile_term(x, scope).require_type(NUMBER).evaluate_constant()
                    for x in kind.children
                ]
                domain = Domain(NUMBER, True, *ends)
                if not domain.list_values():
                    raise InputError(
                        f"{location}: {name} has the range {domain}; expected integers low <= high"
                    )
            else:
                domain = _DOMAINS[kind.children[0]]
            if start is not None and init is not None:
                raise InputError(
                    f"{location}: {name} has an initial value, but there is also an init...endinit"
                )
            default = make_literal((domain.list_values() or [0])[0], location) if init is None else None
            initial = default if start is None else self.compile_term(start, scope)
            variables[name] = self.program.add_variable(name, domain, initial)
            self.program.scope.define_name(name, variables[name].make_term(), location)
        return variables

    def read_command(self, node: Node, scope: Scope, writable: Mapping[str, Variable]) -> tuple[str, Command]:
        action, guard, *branches = node.children
        location, updates = self.format_location(action), []
        for *weight, body in (branch.children for branch in branches):
            assignments = []
            for target, value in (assignment.children for assignment in body.children):
                name = target[:-1].rstrip()
                name = scope.renaming.get(name, name)
                if name not in writable:
                    problem = f"{name} is neither a variable of this module nor global"
                    raise InputError(f"{self.format_location(target)}: {problem}")
                term = self.compile_term(value, scope).require_type(writable[name].domain.type)
                assignments.append(Assignment(writable[name], term))
            probability = self.compile_term(weight[0], scope) if weight else make_literal(1)
            updates.append(Update(probability.require_type(NUMBER), assignments))
        command = Command(self.compile_term(guard, scope).require_type(BOOL), updates, location)
        name = "".join(action.children[1:-1])
        return scope.renaming.get(name, name), command

    def compose_all(self) -> list[Synchronization]:
        """The default composition, in Storm's order: local commands first, then each shared action."""
        groups: dict[str, dict[str, list[Command]]] = defaultdict(lambda: defaultdict(list))
        for module, commands in self.modules.items():
            for action, command in commands:
                groups[action][module].append(command)
        shared = {action: list(x.values()) for action, x in groups.items() if action and len(x) > 1}
        pairs = (pair for commands in self.modules.values() for pair in commands)
        local = [Synchronization(action, [[command]]) for action, command in pairs if action not in shared]
        return local + [Synchronization(*item) for item in shared.items()]

    def compose_system(self, root: Node) -> list[Synchronization]:
        unused = dict(self.modules)

        def compose(node: Node) -> list[Synchronization]:
            if isinstance(node, Token):
                if node not in unused:
                    raise InputError(
                        f"{self.format_location(node)}: the module {node} is unknown or occurs twice"
                    )
                groups = defaultdict(list)
                for action, command in unused.pop(node):
                    groups[action].append(command)
                return [Synchronization(action, [group]) for action, group in groups.items()]
            first, *rest = node.children
            if node.data in ("hiding", "renaming"):
                renaming = (
                    dict.fromkeys(rest, "") if node.data == "hiding" else dict(batched(rest, 2, strict=True))
                )
                return [x._replace(action=str(renaming.get(x.action, x.action))) for x in compose(first)]
            if node.data == "parallel":
                return _compose_pair(compose(first), compose(rest[-1]), set(rest[:-1]))
            shared = set[str]() if node.data == "interleaving" else None
            return reduce(partial(_compose_pair, shared=shared), map(compose, node.children))

        synchronizations = compose(root)
        if unused:
            raise InputError(
                f"{self.format_location(root)}: the system omits the module {next(iter(unused))}"
            )
        return synchronizations

    def read_rewards(self) -> None:
        rewards = self.program.rewards
        for index, items in enumerate(self.find_declarations("rewards"), 1):
            if items and isinstance(items[0], Token):
                name, items = items[0][1:-1], items[1:]
            else:
                name = str(index) if "" in rewards else ""
            if name in rewards:
                raise InputError(f"{self.program.path}: the reward structure {name!r} is defined twice")
            rewards[name] = partial(self.compile_rewards, items)
        self.program.default_reward = next(iter(rewards), None)

    def compile_rewards(self, items: Sequence[Node]) -> RewardStructure:
        terms: dict[str | None, list[Term]] = defaultdict(list, {None: [make_literal(0)]})
        actions = {None, "", *(x for commands in self.modules.values() for x, _ in commands)}
        actions.update(x.action for x in self.program.synchronizations)
        for label, guard, value in (item.children for item in items):
            action = label and "".join(label.children[1:-1])
            if action not in actions:
                raise InputError(f"{self.format_location(label)}: no command has the action {action}")
            operands = [
                self.compile_term(guard),
                self.compile_term(value).require_type(NUMBER),
                make_literal(0),
            ]
            terms[action].append(apply_operator("?", operands, self.format_location(value)))
        sums = {action: apply_operator("+", parts, parts[-1].location) for action, parts in terms.items()}
        return RewardStructure(sums[None], {action: x for action, x in sums.items() if action is not None})


def _compose_pair(
    left: list[Synchronization], right: list[Synchronization], shared: set[str] | None
) -> list[Synchronization]:
    """Synchronize on `shared`, or if that is None on the actions that both sides have."""
    if shared is None:
        shared = {x.action for x in left} & {x.action for x in right} - {""}
    joint = [
        Synchronization(x.action, [*x.groups, *y.groups])
        for x in left
        for y in right
        if x.action == y.action and x.action in shared
    ]
    # An action that one side blocks stays in the alphabet, so it also blocks later partners.
    blocked = sorted(shared & {x.action for x in left + right} - {x.action for x in joint})
    return (
        [x for x in left + right if x.action not in shared]
        + joint
        + [Synchronization(x, [[]]) for x in blocked]
    )
