"""The search domain of a Lean type, and the value that a point of that domain stands for.

A domain's structure is fixed before the search, from the type on a probe instance. Its sizes are callbacks
that evaluate the type on the candidate.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from exactcheck.errors import UnsupportedError
from exactcheck.falsifier.engine.domains import (
    Bindings,
    ChoiceDomain,
    Domain,
    ListConstraint,
    ListDomain,
    NumberDomain,
    RecordDomain,
)
from exactcheck.falsifier.engine.ranges import NumberKind
from exactcheck.lean.frontend.enumeration import find_values, list_values
from exactcheck.lean.frontend.evaluator import Evaluator
from exactcheck.lean.frontend.functions import Formula, Piecewise, Table
from exactcheck.lean.frontend.propositions import Thunk
from exactcheck.lean.frontend.rules.order import from_number, get_scalar
from exactcheck.lean.frontend.values import (
    Constructed,
    ExtendedType,
    FinType,
    FunctionKind,
    FunctionType,
    InductiveType,
    ListType,
    Scalar,
    Simple,
    Type,
    Value,
    construct_value,
    destruct_value,
    get_type_name,
)
from exactcheck.numbers import INF, NEG_INF

#: Takes the engine's evaluation of the candidate so far, which has an `evaluator`, and the bindings.
type TypeGetter = Callable[[Any, Bindings], Type]

_KINDS = {Scalar.NAT: NumberKind.NAT, Scalar.INT: NumberKind.INT, Scalar.RAT: NumberKind.RATIONAL}
_SUBSETS = {
    Scalar.NAT: (Scalar.NAT,),
    Scalar.INT: (Scalar.NAT, Scalar.INT),
    Scalar.RAT: (Scalar.NAT, Scalar.INT, Scalar.RAT),
    Scalar.REAL: tuple(Scalar),
    Scalar.NNREAL: (Scalar.NAT, Scalar.NNREAL),
}
_PROBE_NUMBER = 2
_MAX_SIZE_FIELD = 4
_MAX_RECURSION_DEPTH = 3
_MAX_DEPTH = 12


def make_probe(type_: Type, depth: int = 0) -> Value:
    """Return a value on which later types have their general structure. Proof fields are ignored."""
    match type_:
        case Scalar():
            return _PROBE_NUMBER
        case FinType():
            return 0
        case Simple.BOOL | Simple.PROP:
            return True
        case ExtendedType():
            return Constructed(0)
        case ListType():
            return ()
        case FunctionType(_, get_codomain):
            return lambda argument: make_probe(get_codomain(argument))
        case InductiveType(name, [constructor, *_]) if depth < _MAX_DEPTH:
            fields: tuple[Value, ...] = ()
            for field in constructor.fields:
                fields += (
                    None if field.is_proof else make_probe(type_.get_field_type(0, fields), depth + 1),
                )
            return construct_value(name, 0, fields)
    return None


def _make_number_domain(type_: Type) -> NumberDomain:
    scalar, ends = get_scalar(type_), set()
    while isinstance(type_, ExtendedType):
        ends.add(type_.is_top)
        type_ = type_.base
    if scalar.is_nonnegative and False in ends:
        raise UnsupportedError(f"a variable of type WithBot {scalar.value}")
    low = 0 if scalar.is_nonnegative else NEG_INF
    is_low_closed = scalar.is_nonnegative or False in ends
    return NumberDomain(
        _KINDS.get(scalar, NumberKind.REAL), low, INF, low_closed=is_low_closed, high_closed=True in ends
    )


def _is_ordered(type_: Type) -> bool:
    match type_:
        case FunctionType(_, get_codomain, FunctionKind.PLAIN, is_dependent=False):
            return _is_ordered(get_codomain(None))
        case InductiveType(name="Prod", parameters=parameters):
            return all(map(_is_ordered, parameters))
    return isinstance(type_, Scalar)


class DomainBuilder:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        #: Whether some structure in the types built so far has a proof field.
        self.has_proof_fields = False

    def build_domain(self, probe: Type, get_type: TypeGetter, enclosing: tuple[str, ...] = ()) -> Domain:
        """`probe` is the type on the probe instance, and `enclosing` names the types that contain it."""
        if len(enclosing) > _MAX_DEPTH:
            raise UnsupportedError(f"a variable whose type is nested more than {_MAX_DEPTH} levels deep")
        match probe:
            case Simple.BOOL | Simple.PROP:
                return ChoiceDomain((False, True))
            case Simple.INSTANCE:
                return ChoiceDomain((0,))
            case FinType() | ExtendedType() | InductiveType(constructors=[] | [_, _, *_]) if (
                find_values(self._evaluator, probe) is not None
            ):
                return NumberDomain(NumberKind.NAT, 0, partial(_count_values, get_type), low_closed=True)
            case Scalar() | ExtendedType():
                return _make_number_domain(probe)
            case ListType(item):
                return ListDomain(
                    self.build_domain(item, lambda *scope: get_type(*scope).item, (*enclosing, "List"))
                )
            case FunctionType():
                return self._build_function_domain(probe, get_type, (*enclosing, "pi"))
            case InductiveType():
                return self._build_inductive_domain(probe, get_type, (*enclosing, probe.name))
        raise UnsupportedError(get_type_name(probe))

    def _build_function_domain(
        self, probe: FunctionType, get_type: TypeGetter, enclosing: tuple[str, ...]
    ) -> Domain:
        key = f"argument{len(enclosing)}"

        def get_domain(evaluation: Any, bindings: Bindings) -> Type:
            return get_type(evaluation, bindings).domain

        def get_codomain(evaluation: Any, bindings: Bindings) -> Type:
            return get_type(evaluation, bindings).get_codomain(bindings.get(key))

        def list_item_bindings(evaluation: Any, bindings: Bindings) -> list[Bindings]:
            return [
                {**bindings, key: x}
                for x in list_values(evaluation.evaluator, get_domain(evaluation, bindings))
            ]

        codomain_probe = probe.get_codomain(make_probe(probe.domain))
        codomain = self.build_domain(codomain_probe, get_codomain, enclosing)
        if find_values(self._evaluator, probe.domain) is not None:
            if probe.is_dependent:
                return ListDomain(codomain, item_bindings=list_item_bindings)
            constraint = ListConstraint.RECTANGULAR if probe.kind is FunctionKind.MATRIX else None
            return ListDomain(codomain, partial(_count_values, get_domain), constraint=constraint)
        if probe.is_dependent:
            raise UnsupportedError("a dependent function on an infinite type")
        fields: dict[str, Domain] = {"default": codomain}
        try:
            symbols = ChoiceDomain(("==", "<=", ">=") if _is_ordered(probe.domain) else ("==",))
            keys = self.build_domain(probe.domain, get_domain, enclosing)
            fields["pieces"] = ListDomain(RecordDomain({"symbol": symbols, "key": keys, "value": codomain}))
        except UnsupportedError:
            return RecordDomain(fields)
        if isinstance(codomain_probe, Scalar) and probe.domain in _SUBSETS[codomain_probe]:
            families = ["piecewise", "affine", "square", "cube"]
            families += (
                ["geometric"]
                if probe.domain is Scalar.NAT
                else []
                if probe.domain.is_nonnegative
                else ["absolute"]
            )
            fields |= {
                "family": ChoiceDomain(tuple(families)),
                "slope": codomain,
                "coefficient": codomain,
                "base": codomain,
            }
        return RecordDomain(fields)

    def _build_inductive_domain(
        self, probe: InductiveType, get_type: TypeGetter, enclosing: tuple[str, ...]
    ) -> Domain:
        if enclosing.count(probe.name) > _MAX_RECURSION_DEPTH and probe.is_recursive:
            raise UnsupportedError(probe.name)
        options: dict[str, Domain] = {}
        first_error = None
        for index in range(len(probe.constructors)):
            try:
                options[str(index)] = self._build_fields_domain(probe, index, get_type, enclosing)
            except UnsupportedError as error:
                first_error = first_error or error
        if not options:
            raise first_error or UnsupportedError(probe.name)
        return RecordDomain({"constructor": ChoiceDomain(tuple(options)), **options})

    def _build_fields_domain(
        self, probe: InductiveType, index: int, get_type: TypeGetter, enclosing: tuple[str, ...]
    ) -> Domain:
        constructor = probe.constructors[index]
        # Bindings hold the fields of all enclosing records, so a key contains the depth.
        keys = [f"{position}@{len(enclosing)}" for position in range(len(constructor.fields))]

        def get_field_type(position: int, evaluation: Any, bindings: Bindings) -> Type:
            type_ = get_type(evaluation, bindings)
            points = {key: bindings[key] for key in keys[:position] if key in bindings}
            return type_.get_field_type(
                index, _decode_fields(evaluation.evaluator, type_, index, points, position)
            )

        domains: dict[str, Domain] = {}
        probes: tuple[Value, ...] = ()
        for position, field in enumerate(constructor.fields):
            if field.is_proof:
                self.has_proof_fields = True
                probes += (None,)
                continue
            field_type = probe.get_field_type(index, probes)
            if field_type is Scalar.NAT and field.variable_id in constructor.size_ids:
                domains[keys[position]] = NumberDomain(
                    NumberKind.NAT, 0, _MAX_SIZE_FIELD, low_closed=True, high_closed=True
                )
            else:
                domains[keys[position]] = self.build_domain(
                    field_type, partial(get_field_type, position), enclosing
                )
            probes += (make_probe(field_type),)
        return RecordDomain(domains)


def _count_values(get_type: TypeGetter, evaluation: Any, bindings: Bindings) -> int:
    return len(list_values(evaluation.evaluator, get_type(evaluation, bindings)))


def _decode_fields(
    evaluator: Evaluator, type_: InductiveType, index: int, points: Any, count: int
) -> tuple[Value, ...]:
    by_position = {int(key.partition("@")[0]): point for key, point in points.items()}
    fields: tuple[Value, ...] = ()
    for position in range(count):
        is_data = position in by_position
        fields += (
            decode_value(evaluator, type_.get_field_type(index, fields), by_position[position])
            if is_data
            else None,
        )
    return fields


def decode_value(evaluator: Evaluator, type_: Type, point: Any) -> Value:
    """Return the value of `type_` that `point` of its domain stands for."""
    decode = partial(decode_value, evaluator)
    match type_:
        case Simple.INSTANCE:
            return None
        case Scalar() | FinType() | Simple():
            return point
        case ExtendedType() if find_values(evaluator, type_) is None:
            return from_number(type_, point)
        case ListType(item, is_finset):
            items = tuple([decode(item, x) for x in point])
            return evaluator.remove_duplicates(item, items) if is_finset else items
        case FunctionType(domain, get_codomain) if isinstance(point, tuple):
            keys = list_values(evaluator, domain)
            return Table(
                evaluator,
                type_,
                keys,
                [decode(get_codomain(key), x) for key, x in zip(keys, point, strict=True)],
            )
        case FunctionType(domain, get_codomain):
            if (family := point.get("family", "piecewise")) != "piecewise":
                coefficient = 0 if family == "affine" else point["coefficient"]
                return Formula(type_, point["default"], point["slope"], coefficient, family, point["base"])
            codomain = get_codomain(None)
            pieces = [
                (x["symbol"], decode(domain, x["key"]), decode(codomain, x["value"]))
                for x in point.get("pieces", ())
            ]
            return Piecewise(evaluator, type_, pieces, decode(codomain, point["default"]))
        case InductiveType(name, constructors) if isinstance(point, dict):
            index = int(point["constructor"])
            fields = _decode_fields(
                evaluator, type_, index, point[str(index)], len(constructors[index].fields)
            )
            return construct_value(name, index, fields)
    return list_values(evaluator, type_)[point]


def iterate_proof_fields(type_: Type, value: Value) -> Iterator[Thunk]:
    """Yield the propositions of all proof fields in a decoded `value`."""
    match type_, value:
        case InductiveType(name, constructors), _:
            index, fields = destruct_value(name, value)
            for position, field in enumerate(constructors[index].fields):
                get_field_type = partial(type_.get_field_type, index, fields[:position])
                yield from (
                    (get_field_type,)
                    if field.is_proof
                    else iterate_proof_fields(get_field_type(), fields[position])
                )
        case ListType(item), _:
            for entry in value:
                yield from iterate_proof_fields(item, entry)
        case _, Table(keys=keys, values=values):
            for key, entry in zip(keys, values, strict=True):
                yield from iterate_proof_fields(type_.get_codomain(key), entry)
        case _, Piecewise(pieces=pieces, default=default):
            for _, key, _ in pieces:
                yield from iterate_proof_fields(type_.domain, key)
            for entry in (default, *(piece[2] for piece in pieces)):
                yield from iterate_proof_fields(type_.get_codomain(None), entry)
