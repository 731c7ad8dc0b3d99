"""Declared types: the sets that variables range over.

Every type expands to five domain classes. For example, `policy(M)` is a list with one bounded natural
number for each state. A command that handles the five therefore handles every type.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, assert_never

from exactcheck.errors import format_suggestion
from exactcheck.language import tree, types
from exactcheck.language.parser import Parser
from exactcheck.language.source import Dialect
from exactcheck.language.tokens import Token, tokenize
from exactcheck.language.tree import Loop, Node
from exactcheck.language.typecheck import Scope, TypeChecker
from exactcheck.language.types import Type
from exactcheck.numbers import Infinity


@dataclass(frozen=True, eq=False, kw_only=True)
class _DomainBase:
    #: The source, such as "policy(M)".
    text: str = ""


@dataclass(frozen=True, eq=False)
class Interval:
    low: Node
    high: Node
    low_closed: bool
    high_closed: bool
    text: str

    @property
    def includes_infinity(self) -> bool:
        """Whether an end is closed and written as `inf`."""
        ends = ((self.low, self.low_closed), (self.high, self.high_closed))
        return any(closed and isinstance(tree.get_literal_number(end), Infinity) for end, closed in ends)


@dataclass(frozen=True, eq=False)
class NumberDomain(_DomainBase):
    #: "real", "rational", "int" or "nat".
    kind: str
    interval: Interval | None = None


@dataclass(frozen=True, eq=False)
class ChoiceDomain(_DomainBase):
    """`bool`, or `one_of("min", "max")`."""

    options: tuple[bool, ...] | tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ListDomain(_DomainBase):
    item: Domain
    length: Node | None = None
    #: Instead of a length: there is one item for each iteration of this loop, which `item` may refer to.
    loop: Loop | None = None
    #: A key of `CONSTRAINTS`.
    constraint: str | None = None


@dataclass(frozen=True, eq=False)
class RecordDomain(_DomainBase):
    #: A field's sizes and ranges may refer to the fields before it.
    fields: dict[str, Domain]


@dataclass(frozen=True, eq=False)
class ModelDomain(_DomainBase):
    #: "mdp", "ssp" or "averager".
    kind: str
    states: Node | None = None
    #: The number of actions at every state.
    actions: Node | None = None
    #: A model with the same states and actions.
    like: Node | None = None


Domain = NumberDomain | ChoiceDomain | ListDomain | RecordDomain | ModelDomain

#: Constraints on a whole list. Each of the last three implies the one before it.
CONSTRAINTS = {
    "nonempty": "must not be empty",
    "distribution": "must be non-negative and sum to exactly 1",
    "subset": "must be increasing, without repeats",
    "same_shape": "must be one or more models with the same states and actions",
    "rectangular": "must have rows of one length",
    "symmetric": "must be symmetric",
    "psd": "must be symmetric and positive semidefinite",
    "pd": "must be symmetric and positive definite",
}

#: The type of the entries of each array shorthand, and the constraint that it adds.
_VECTORS = {
    "vector": ("real", None),
    "rational_vector": ("rational", None),
    "int_vector": ("int", None),
    "nat_vector": ("nat", None),
    "distribution": ("real", "distribution"),
}
_MATRICES = {"matrix": "vector", "rational_matrix": "rational_vector", "int_matrix": "int_vector"}
_SQUARE_MATRICES = ("symmetric_matrix", "psd_matrix", "pd_matrix")
_PER_STATE = ("policy", "stochastic_policy", "table", "transitions")
#: The numbers of arguments that each shorthand takes.
_SHORTHANDS = {
    **dict.fromkeys((*_VECTORS, *_SQUARE_MATRICES), (0, 1)),
    **dict.fromkeys(_MATRICES, (0, 2)),
    **dict.fromkeys(("subset", "nonempty_list", "state", *_PER_STATE), (1,)),
    **dict.fromkeys(("stochastic_matrix", "table"), (1, 2)),
    "mdp_sequence": (0, 1, 2, 3),
    "action": (2,),
}
#: The loop variable of a per-state shorthand. No identifier has a space, so it captures no name.
_STATE_VARIABLE = "_s "
_NUMBER_TYPES = {"real": types.REAL, "rational": types.REAL, "int": types.INT, "nat": types.NAT}
_MODEL_SIZES = {"mdp": 2, "ssp": 2, "averager": 1}
_STRUCTURES = ("bool", "one_of", "list", "record", "mdp_like")
_MAX_TYPE_LENGTH = 2_000


class DomainParser(Parser):
    def __init__(self, source: str, dialect: Dialect) -> None:
        super().__init__(source)
        self.dialect = dialect

    def parse_declaration(self) -> tuple[Domain, Node | None]:
        """A type, and the condition after its `where`, if it has one."""
        domain, condition = self.parse_domain(), None
        if self.peek().text == "where":
            self.advance()
            condition = self.parse_full_expression()
        self.expect("end")
        return domain, condition

    def parse_domain(self) -> Domain:
        self.increase_depth()
        if len(self.source) > _MAX_TYPE_LENGTH:
            self.fail(f"a type may have {_MAX_TYPE_LENGTH} characters; name its sizes with `let`")
        start = self.peek()
        domain = self._parse_dependent_list() if self.accept("[") else self._parse_named(self.expect("name"))
        if self.accept("in"):
            domain = self._restrict(domain, self._parse_interval(), start)
        self.depth -= 1
        return replace(domain, text=self.get_text_from(start))

    def _parse_dependent_list(self) -> Domain:
        item = self.parse_domain()
        self.expect("for")
        pattern = self.parse_pattern()
        self.expect("in")
        loop = Loop(pattern, self.parse_full_expression())
        self.expect("]")
        return ListDomain(item, loop=loop)

    def _parse_named(self, token: Token) -> Domain:
        name = token.text
        if name in _NUMBER_TYPES:
            return NumberDomain(name)
        if name in _SHORTHANDS:
            return self._parse_shorthand(token)
        if name in _MODEL_SIZES:
            sizes = self.parse_separated(self.parse_full_expression, ")") if self.accept("(") else ()
            if len(sizes) > _MODEL_SIZES[name]:
                self.fail(f"{name} takes at most {_MODEL_SIZES[name]} sizes, got {len(sizes)}", token)
            return ModelDomain(name, *sizes)
        if name not in _STRUCTURES:
            known = [*_NUMBER_TYPES, *_MODEL_SIZES, *_STRUCTURES, *_SHORTHANDS]
            self.fail(f"unknown type {name!r}{format_suggestion(name, known)}", token)
        if name == "bool":
            return ChoiceDomain((False, True))
        self.expect("(")
        if name == "record":
            return RecordDomain(self.parse_fields(self.parse_domain, ")"))
        if name == "one_of":
            options = self.parse_separated(lambda: self.expect("string").text[1:-1], ")")
            return ChoiceDomain(options) if options else self.fail("one_of needs a string", token)
        if name == "list":
            item = self.parse_domain()
            domain: Domain = ListDomain(item, self.parse_full_expression() if self.accept(",") else None)
        else:
            domain = ModelDomain("mdp", like=self.parse_full_expression())
        self.expect(")")
        return domain

    def _parse_shorthand(self, token: Token) -> Domain:
        name, positions = token.text, count()

        def parse_argument() -> Domain | Node:
            is_type = (name, next(positions)) in (("table", 1), ("nonempty_list", 0))
            return self.parse_domain() if is_type else self.parse_full_expression()

        arguments = self.parse_separated(parse_argument, ")") if self.accept("(") else ()
        if len(arguments) not in _SHORTHANDS[name]:
            counts = " or ".join(map(str, _SHORTHANDS[name]))
            self.fail(f"{name} takes {counts} arguments, got {len(arguments)}", token)
        state = _STATE_VARIABLE
        if name in _PER_STATE and any(x.text == "_s" for x in self.tokens):
            note = f"in `{self.source}`, {name} binds `_s` to the index of each state, hiding any other `_s`"
            state = "_s" if self.dialect.keeps_format_1_meaning(note) else state
        return _expand_shorthand(name, *arguments, state=state)

    def _parse_interval(self) -> Interval:
        start = self.peek()
        if start.kind not in ("(", "["):
            self.fail_expecting("a range such as [0, 1) or (0, inf)")
        self.advance()
        low = self.parse_full_expression()
        self.expect(",")
        high = self.parse_full_expression()
        if self.peek().kind not in (")", "]"):
            self.fail_expecting("`)` or `]`")
        return Interval(low, high, start.kind == "[", self.advance().kind == "]", self.get_text_from(start))

    def _restrict(self, domain: Domain, interval: Interval, start: Token) -> Domain:
        """A range after an array applies to its entries."""
        if isinstance(domain, ListDomain):
            bound = tree.list_pattern_names(domain.loop.pattern) if domain.loop else []
            for name in (x.text for x in tokenize(interval.text) if x.text in bound):
                note = f"in `{self.source}`, {name} is the loop variable"
                if not self.dialect.keeps_format_1_meaning(note):
                    hint = "move it before the `for`, or rename the loop variable"
                    self.fail(f"the range {interval.text} is outside the loop over {name}; {hint}", start)
            return replace(domain, item=self._restrict(domain.item, interval, start))
        if not isinstance(domain, NumberDomain) or domain.interval is not None:
            self.fail(f"this type cannot take the range {interval.text}; state it as a hypothesis", start)
        return replace(domain, interval=interval, text=f"{domain.kind} in {interval.text}")


def _expand_shorthand(name: str, *arguments: Any, state: str = _STATE_VARIABLE) -> Domain:
    """Build the domain of a shorthand around the trees of its arguments. The caller sets its `text`."""
    first, rest = arguments[0] if arguments else None, arguments[1:]
    if name in _VECTORS:
        kind, constraint = _VECTORS[name]
        text = _format_call(name, arguments)
        return ListDomain(NumberDomain(kind, text=kind), first, None, constraint, text=text)
    if name in _MATRICES:
        return ListDomain(_expand_shorthand(_MATRICES[name], *rest), first, None, "rectangular")
    if name in _SQUARE_MATRICES:
        return ListDomain(_expand_shorthand("vector", *arguments), first, None, name.removesuffix("_matrix"))
    if name == "mdp_sequence":
        model = ModelDomain("mdp", *rest, text=_format_call("mdp", rest))
        return ListDomain(model, first, constraint="same_shape")
    first = arguments[0]
    match name:
        case "stochastic_matrix":
            return ListDomain(_expand_shorthand("distribution", arguments[-1]), first)
        case "subset":
            return ListDomain(_make_indices(first), constraint="subset")
        case "nonempty_list":
            return ListDomain(first, constraint="nonempty")
        case "state" | "action":
            return _make_indices(_call_builtin("len", _call_builtin(f"{name}s", *arguments)))
    states = _call_builtin("states", first)
    action_count = _call_builtin("len", _call_builtin("actions", first, tree.Name(state, text="_s")))
    item: Domain
    if name == "policy":
        item = _make_indices(action_count)
    elif name == "stochastic_policy":
        item = _expand_shorthand("distribution", action_count)
    else:
        entry: Domain = rest[0] if rest else NumberDomain("real", text="real")
        if name == "transitions":
            entry = _expand_shorthand("distribution", _call_builtin("len", states))
        item = ListDomain(entry, action_count, text=f"list({entry.text}, {action_count.text})")
    return ListDomain(item, loop=Loop(state, states))


def _call_builtin(name: str, *arguments: Node) -> Node:
    return tree.UnresolvedCall(name, arguments, is_builtin=True, text=_format_call(name, arguments))


def _format_call(name: str, arguments: tuple[Node | Domain, ...]) -> str:
    return f"{name}({', '.join(x.text for x in arguments)})" if arguments else name


def _make_indices(stop: Node) -> Domain:
    interval = Interval(tree.Literal(0, text="0", type=types.NAT), stop, True, False, f"[0, {stop.text})")
    return NumberDomain("nat", interval, text=f"nat in {interval.text}")


def get_static_type(domain: Domain) -> Type:
    match domain:
        case NumberDomain(kind, interval):
            return types.REAL if interval and interval.includes_infinity else _NUMBER_TYPES[kind]
        case ChoiceDomain(options):
            return types.BOOL if isinstance(options[0], bool) else types.STR
        case ListDomain(item):
            return types.ListOf(get_static_type(item))
        case RecordDomain(fields):
            return types.make_record_type({name: get_static_type(field) for name, field in fields.items()})
        case ModelDomain(kind):
            return types.BasicType(kind)
    assert_never(domain)


def check_domain(checker: TypeChecker, location: str, domain: Domain, scope: Scope) -> Domain:
    """`domain` with its sizes and bounds type-checked."""

    def check_as(expected: Type, node: Node | None) -> Any:
        return node and checker.check_entry(location, node, scope, expected)

    match domain:
        case NumberDomain(_, Interval(low, high) as interval):
            low, high = check_as(types.REAL, low), check_as(types.REAL, high)
            return replace(domain, interval=replace(interval, low=low, high=high))
        case NumberDomain() | ChoiceDomain():
            return domain
        case ListDomain(item, length, loop):
            loops, inner = checker.check_loops([loop] if loop else [], scope)
            item = check_domain(checker, location, item, inner)
            return replace(domain, item=item, length=check_as(types.REAL, length), loop=loop and loops[0])
        case RecordDomain(fields):
            checked = {}
            for name, field in fields.items():
                checked[name] = check_domain(checker, location, field, scope)
                scope = {**scope, name: get_static_type(field)}
            return replace(domain, fields=checked)
        case ModelDomain(kind, states, actions, like):
            sizes = check_as(types.REAL, states), check_as(types.REAL, actions)
            return ModelDomain(kind, *sizes, check_as(types.MDP, like), text=domain.text)
    assert_never(domain)


def iterate_expressions(domain: Domain) -> Iterator[Node]:
    """Yield every size, bound and loop iterable of `domain`, at any depth."""
    match domain:
        case NumberDomain(_, interval):
            yield from (interval.low, interval.high) if interval else ()
        case ChoiceDomain():
            pass
        case ListDomain(item, length, loop):
            yield from filter(None, (length, loop and loop.items))
            yield from iterate_expressions(item)
        case RecordDomain(fields):
            for field in fields.values():
                yield from iterate_expressions(field)
        case ModelDomain(_, states, actions, like):
            yield from filter(None, (states, actions, like))
        case _:
            assert_never(domain)
