"""Convert the declared type of a variable to a hypothesis."""

from typing import assert_never

from exactcheck.language import tree, types
from exactcheck.language.domains import (
    ChoiceDomain,
    Domain,
    Interval,
    ListDomain,
    ModelDomain,
    NumberDomain,
    RecordDomain,
    get_static_type,
)
from exactcheck.language.tree import Node
from exactcheck.lean.export.lowering import Lowering
from exactcheck.lean.export.values import make_value_node

_CONSTRAINTS = {
    "nonempty": "len(x) > 0",
    "distribution": "is_distribution(x)",
    "subset": "all(x[_i] < x[_i + 1] for _i in range(len(x) - 1))",
    "same_shape": "len(x) > 0 and all(action_counts(_M) == action_counts(x[0]) for _M in x)",
    "rectangular": "all(len(_row) == len(x[0]) for _row in x)",
    "symmetric": "is_symmetric(x)",
    "psd": "is_psd(x)",
    "pd": "is_pd(x)",
}


def make_membership_formula(lowering: Lowering, domain: Domain, value: Node) -> Node | None:
    """Return a lowered formula for `value in domain`, or None if the Lean type of `value` implies it."""
    return _conjoin(_MembershipBuilder(lowering).list_conditions(domain, value))


def _conjoin(conditions: list[Node]) -> Node | None:
    return tree.Connective("and", tuple(conditions), text="", type=types.BOOL) if conditions else None


class _MembershipBuilder:
    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self._binder_count = 0

    def _lower_template(self, text: str, value: Node, other: Node | None = None) -> Node:
        parts = {"y": self._lowering.lower_node(other)} if other else {}
        return self._lowering.lower_template(text, x=value, **parts)

    def list_conditions(self, domain: Domain, value: Node) -> list[Node]:
        match domain:
            case NumberDomain():
                return self._list_number_conditions(domain, value)
            case ChoiceDomain(options):
                if isinstance(options[0], bool):
                    return []
                choices = make_value_node(self._lowering, options, types.ListOf(types.STR))
                return [self._lower_template("x in y", value, choices)]
            case ListDomain():
                return self._list_sequence_conditions(domain, value)
            case RecordDomain(fields):
                return self._list_record_conditions(fields, value)
            case ModelDomain(kind, states, actions, like):
                sizes = {
                    "len(states(x)) == y": states,
                    "action_counts(x) == y": actions,
                    "action_counts(y) == action_counts(x)": like,
                }
                given = [self._lower_template(text, value, size) for text, size in sizes.items() if size]
                return [self._lower_template(f"is_{kind}(x)", value), *given]
            case _:
                assert_never(domain)

    def _list_number_conditions(self, domain: NumberDomain, value: Node) -> list[Node]:
        interval, texts = domain.interval, []
        if domain.kind == "nat" and not (interval and isinstance(interval.low, tree.Literal)):
            texts.append("0 <= x")
        if domain.kind != "real" and value.type is types.REAL:
            condition = "IsRational(x)" if domain.kind == "rational" else "x == floor(x)"
            texts.append("abs(x) == inf or " * bool(interval and interval.includes_infinity) + condition)
        conditions = [self._lower_template(text, value) for text in texts]
        return conditions + (self._list_interval_conditions(interval, value) if interval else [])

    def _list_interval_conditions(self, interval: Interval, value: Node) -> list[Node]:
        ends = [
            ("y <= x" if interval.low_closed else "y < x", interval.low, "-inf"),
            ("x <= y" if interval.high_closed else "x < y", interval.high, "inf"),
        ]
        # An infinite endpoint constrains only a variable that may be infinite.
        return [
            self._lower_template(text, value, end)
            for text, end, unbounded in ends
            if end.text != unbounded or (interval.includes_infinity and "=" not in text)
        ]

    def _list_sequence_conditions(self, domain: ListDomain, value: Node) -> list[Node]:
        self._binder_count += 1  # No statement can spell a name with spaces, so this one captures nothing.
        item = tree.Name("x" + " " * self._binder_count, text="x", type=get_static_type(domain.item))
        conditions, loop = [], tree.Loop(item.name, value)
        if domain.length:
            conditions.append(self._lower_template("len(x) == y", value, domain.length))
        if domain.loop:
            conditions.append(self._lower_template("len(x) == len(y)", value, domain.loop.items))
            pairs = self._lower_template("zip(x, y)", value, domain.loop.items)
            loop = tree.Loop((item.name, domain.loop.pattern), pairs)
        if body := _conjoin(self.list_conditions(domain.item, item)):
            conditions.append(tree.Quantifier("all", body, (loop,), text=domain.text, type=types.BOOL))
        if domain.constraint:
            conditions.append(self._lower_template(_CONSTRAINTS[domain.constraint], value))
        return conditions

    def _list_record_conditions(self, fields: dict[str, Domain], value: Node) -> list[Node]:
        """A loop over a singleton list binds each field to its name, for the domains of later fields."""
        conditions: list[Node] = []
        for name, domain in reversed(fields.items()):
            field = tree.Field(value, name, text=name, type=get_static_type(domain))
            if later := _conjoin(conditions):
                loop = tree.Loop(
                    name, tree.SequenceLiteral((field,), text=name, type=types.ListOf(field.type))
                )
                conditions = [tree.Quantifier("all", later, (loop,), text=name, type=types.BOOL)]
            conditions = [*self.list_conditions(domain, field), *conditions]
        return conditions
