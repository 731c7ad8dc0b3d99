"""Evaluate a statement on a candidate in which some numbers are SMT unknowns.

The polynomial fragment is translated exactly. Any other function is replaced by its secant plane at the
candidate, which is exact if it is affine, as a policy's value is in the rewards. An index is pinned to its
concrete value.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations

from flint import fmpq

from exactcheck.errors import EvaluationError, InputError, UndecidedError
from exactcheck.falsifier.engine import smt_terms
from exactcheck.falsifier.engine.formulas import ORDERS, Formula, Predicate
from exactcheck.falsifier.engine.ranges import to_nearby_rational
from exactcheck.falsifier.engine.slots import Value
from exactcheck.falsifier.engine.smt_terms import Proposition, SmtBool, SmtScript, SmtTerm
from exactcheck.falsifier.statements.dependencies import TOP_SCOPE, NodeOperand, Scope
from exactcheck.falsifier.statements.unrolling import StatementEvaluation
from exactcheck.language import tree, types
from exactcheck.language.arithmetic import SCALAR_OPERATIONS, lift_entrywise
from exactcheck.language.comparisons import pair_entries
from exactcheck.language.definitions import unfold_call
from exactcheck.language.evaluator import Evaluator
from exactcheck.language.membership import Bindings
from exactcheck.language.memoization import make_memo_key
from exactcheck.language.statement import Statement, cache_per_statement
from exactcheck.language.tree import Node
from exactcheck.models import MDP, SSP
from exactcheck.numbers import UNKNOWN, Infinity, Number, Real, divide, sum_numbers

_MAX_MATRIX_SIZE, _MAX_SECANTS, _STEPS_PER_CALL = 4, 24, 100


class SymbolicEvaluation(StatementEvaluation):
    """Raises an `EvaluationError` on what it cannot translate."""

    _steps_per_iteration = 10

    def __init__(self, evaluator: Evaluator, script: SmtScript) -> None:
        super().__init__(evaluator)
        self.script = script
        #: The lets that hold a translated value. The evaluator's own values may contain `UNKNOWN`.
        self._translated_lets: set[str] = set()
        #: The nodes on which the evaluator has failed, because they compare unknowns.
        self._symbolic_nodes: set[Node] = set()
        #: By call: its arguments, which must stay alive because they are keyed by identity, and its value.
        self._calls: dict[Hashable, tuple[Value, Value]] = {}
        self._operand_values: dict[NodeOperand, Value] = {}

    def unroll(self, source: Node, scope: Scope = TOP_SCOPE, position: tuple[int, ...] = ()) -> Formula:
        return Predicate(self.evaluate_node(source, scope.bindings))

    def _conjoin_guards(self, guards: Value) -> SmtBool:
        return self.script.join_truths(True, guards)

    def _evaluate_operand(self, operand: NodeOperand) -> Value:
        if operand not in self._operand_values:  # The middle of a chain must declare its unknowns once.
            self._operand_values[operand] = self.evaluate_node(operand.node, operand.scope.bindings)
        return self._operand_values[operand]

    def _compare_values(
        self, left: NodeOperand, symbol: str, right: NodeOperand, a: Value, b: Value
    ) -> Formula:
        if symbol in ORDERS:
            return super()._compare_values(left, symbol, right, a, b)
        options = (b,) if symbol in ("==", "!=") else b
        truth = self.script.join_truths(False, (self._equate_values(a, option) for option in options))
        return Predicate(truth if symbol in ("==", "in") else self.script.negate_truth(truth))

    def evaluate_node(self, node: Node, bindings: Bindings) -> Value:
        evaluator = self.evaluator
        if isinstance(node, tree.Name):
            if node.kind != "let":
                return (bindings if node.kind == "local" else evaluator.variables)[node.name]
            if node.name not in self._translated_lets:
                evaluator.lets[node.name] = self.evaluate_node(evaluator.statement.lets[node.name], {})
                self._translated_lets.add(node.name)
            return evaluator.lets[node.name]
        if node not in self._symbolic_nodes:
            if (value := _try_evaluator(node, lambda: evaluator.evaluate(node, bindings))) is not None:
                return value
            self._symbolic_nodes.add(node)
        # A truth value may be used under either polarity. False keeps `max` whole, and uses `refuted_by`.
        expand = self._expand_chain if isinstance(node, tree.Comparison) else self._expand_connective
        if formula := expand(node, Scope(bindings), False):  # type: ignore[arg-type]
            return self.script.encode_formula(formula, False)
        return self._translate_operation(node, bindings)

    def _equate_values(self, left: Value, right: Value) -> SmtBool:
        script, equate = self.script, self._equate_values
        if type(left) is tuple and type(right) is tuple:
            return len(left) == len(right) and script.join_truths(True, map(equate, left, right, strict=True))
        if type(left) is tuple or type(right) is tuple:
            return script.join_truths(True, (equate(a, b) for _, a, b in pair_entries(left, right)))
        if isinstance(left, Proposition) or isinstance(right, Proposition):
            return script.equate_truths(left, right)
        if isinstance(left, Number):
            return script.compare_numbers(left, "==", right)
        return bool(self._pin_unknowns(left) == self._pin_unknowns(right))

    def _select_value(self, condition: Proposition, then: Value, otherwise: Value) -> Value:
        if type(then) is tuple and len(then) == len(otherwise):
            return tuple(self._select_value(condition, a, b) for a, b in zip(then, otherwise, strict=True))
        if isinstance(then, Proposition | bool):
            return self.script.select_truth(condition, then, otherwise)
        if isinstance(then, int | fmpq | Real) and isinstance(otherwise, int | fmpq | Real):
            return self.script.select_number(condition, then, otherwise)
        return then if self._pin_unknowns(condition) else otherwise

    def _translate_operation(self, node: Node, bindings: Bindings) -> Value:
        evaluate, pin = partial(self.evaluate_node, bindings=bindings), self._pin_unknowns
        match node:
            case tree.Conditional(condition, then, otherwise):
                if isinstance(truth := evaluate(condition), Proposition):
                    return self._select_value(truth, evaluate(then), evaluate(otherwise))
                return evaluate(then if truth else otherwise)
            case tree.Comprehension(body, loops):
                scopes = (inner for guard, inner in self._iterate_loops(loops, Scope(bindings)) if pin(guard))
                return tuple(self.evaluate_node(body, inner.bindings) for inner in scopes)
            case tree.UserCall(definition, arguments):
                return self._call_definition(definition, list(map(evaluate, arguments)))
            case tree.Arithmetic(first, steps):
                value, value_type = evaluate(first), first.type
                for step in steps:
                    value = self._apply_step(value, value_type, step, evaluate(step.operand))
                    value_type = step.type
                return value
            case tree.Power(base, exponent) if exponent.type in types.INTEGERS:
                operands = [evaluate(base), pin(evaluate(exponent))]
            case tree.Index(base, index):
                operands = [evaluate(base), pin(evaluate(index))]
            case tree.BuiltinCall(function, arguments):
                operands = list(map(evaluate, arguments))
                if operands and (value := self._apply_primitive(function.name, operands[0])) is not None:
                    return value
                return self._memoize_call(function, operands, lambda: self._apply_node(node, tuple(operands)))
            case _:
                operands = list(map(evaluate, tree.iterate_children(node)))
        return self._apply_node(node, tuple(operands))

    def _call_definition(self, definition: tree.Definition, arguments: Sequence[Value]) -> Value:
        if definition.recursive:
            pin = self._pin_unknowns
            arguments = [pin(x) if isinstance(x, SmtTerm) and x.is_integer else x for x in arguments]
        bindings = dict(zip(definition.parameters, arguments, strict=True))
        evaluate_body = partial(self.evaluate_node, definition.body, bindings)
        return self._memoize_call(definition, arguments, evaluate_body)

    def _memoize_call(
        self, function: object, arguments: Sequence[Value], compute: Callable[[], Value]
    ) -> Value:
        key = (id(function), *map(make_memo_key, arguments))
        if key not in self._calls:
            self.consume_steps(_STEPS_PER_CALL)
            self._calls[key] = arguments, compute()
        return self._calls[key][1]

    def _apply_step(self, left: Value, left_type: types.Type, step: tree.Step, right: Value) -> Value:
        script, symbol = self.script, step.operator
        depths = types.get_array_shape(left_type)[0], types.get_array_shape(step.operand.type)[0]
        if symbol == "@":
            return self.evaluator.products.multiply(left, right, *depths)

        def apply_operator(a: Number, b: Number) -> Value:
            if symbol in ("/", "//", "%") and script.has_junk_values and (b == 0) is True:
                return a if symbol == "%" else 0
            if symbol not in ("//", "%") or not (isinstance(a, SmtTerm) or isinstance(b, SmtTerm)):
                return SCALAR_OPERATIONS[symbol](a, b)
            if smt_terms.are_integers(a, b) and type(b) is int and b > 0:
                name = script.define_name(f"(div {smt_terms.format_number(a, True)} {b})", "Int")
                quotient = SmtTerm(script, name, fmpq((smt_terms.get_concrete_value(a) / b).floor()), True)
            else:
                quotient = script.build_floor(divide(a, b))
            return quotient if symbol == "//" else a - b * quotient

        return lift_entrywise(apply_operator, *depths)(left, right)

    def _apply_primitive(self, name: str, argument: Value) -> Value:
        """Translate a function that has a polynomial form but compares numbers. Otherwise return None."""
        script = self.script
        if name == "floor" and isinstance(argument, SmtTerm):
            return script.build_floor(argument)
        if type(argument) is not tuple or not _find_unknowns(argument):
            return None
        if name == "sum" and any(isinstance(x, Proposition) for x in argument):
            return sum_numbers(script.select_number(x, 1, 0) for x in argument)
        size, indices, minor = len(argument), range(len(argument)), partial(_compute_minor, argument)
        if size > _MAX_MATRIX_SIZE or not all(type(row) is tuple and len(row) == size for row in argument):
            return None
        if name in ("is_symmetric", "is_psd", "is_pd"):
            subsets = [x for k in indices for x in combinations(indices, k + 1) if name != "is_symmetric"]
            symbol = ">" if name == "is_pd" else ">="
            signs = [script.compare_numbers(minor(x, x), symbol, 0) for x in subsets]
            is_symmetric = self._equate_values(argument, tuple(zip(*argument, strict=True)))
            return script.join_truths(True, [is_symmetric, *signs])
        if name == "inverse":
            others = [[k for k in indices if k != i] for i in indices]
            scale = divide(1, minor(indices, indices))
            return tuple(
                tuple(minor(others[j], others[i]) * scale * (-1) ** (i + j) for j in indices) for i in indices
            )
        return minor(indices, indices) if name == "det" else None

    def _apply_node(self, node: Node, operands: tuple[Value, ...]) -> Value:
        """Apply the evaluator's operation for `node` to `operands`, which may contain unknowns."""
        statement = self.evaluator.statement
        template = _abstract_operands(statement, node)

        def apply_template(values: Sequence[Value]) -> Value:
            return self.evaluator.evaluate(template, {str(index): x for index, x in enumerate(values)})

        if (value := _try_evaluator(node, lambda: apply_template(operands))) is not None:
            return value
        if not (unknowns := _find_unknowns(operands)):
            return apply_template(operands)
        if definition := _find_scalar_definition(statement, node):
            return self._call_definition(definition, operands)
        if types.get_array_shape(node.type)[1] is types.REAL:
            return self._build_secant_plane(apply_template, operands, unknowns)
        if any(isinstance(x, MDP | SSP) for x in operands):
            return apply_template(_map_leaves(operands, _concretize_leaf))
        return apply_template(self._pin_unknowns(operands))

    def _build_secant_plane(
        self, function: Callable[[Value], Value], operands: Value, unknowns: Sequence[SmtTerm | Proposition]
    ) -> Value:
        plane = base = function(_map_leaves(operands, _concretize_leaf))
        probabilities = {id(p) for x in operands if isinstance(x, MDP | SSP) for p in _iterate_leaves(x.rows)}
        for index, unknown in enumerate(unknowns):
            if not isinstance(unknown, SmtTerm) or index >= _MAX_SECANTS or id(unknown) in probabilities:
                self._pin_unknowns(unknown)
                continue
            step = 1 if unknown.is_integer else abs(unknown.value) / 64 or fmpq(1, 64)
            try:
                shifted = function(_map_leaves(operands, partial(_shift_leaf, unknown, step)))
                plane = _add_slope(plane, base, shifted, divide(unknown - unknown.value, step))
            except EvaluationError:
                self._pin_unknowns(unknown)
        return plane

    def _pin_unknowns(self, value: Value) -> Value:
        """Assert that the unknowns in `value` keep their concrete values, and return the concrete `value`."""
        script = self.script
        for x in _find_unknowns(value):
            if isinstance(x, SmtTerm):
                script.add_assertion(script.compare_numbers(x, "==", _concretize_leaf(x)))
            else:
                script.add_assertion(x if x.value else script.negate_truth(x))
        return _map_leaves(value, _concretize_leaf)


def _try_evaluator(node: Node, evaluate: Callable[[], Value]) -> Value:
    """Return the value of `node` if the evaluator needs no comparison of an unknown, and else None."""
    # Solvers and kernels assume rationals, and fail in arbitrary ways on a model with unknowns.
    with suppress(EvaluationError, InputError, TypeError, AttributeError):
        value, is_numeric = evaluate(), types.get_array_shape(node.type)[1] in types.NUMBERS
        if is_numeric or not any(x is UNKNOWN for x in _iterate_leaves(value)):
            return value
    return None


@cache_per_statement
def _find_scalar_definition(statement: Statement, node: Node) -> tree.Definition | None:
    """Return the definition of a built-in on reals and truth values. One on integers usually loops."""
    if not isinstance(node, tree.BuiltinCall):
        return None
    is_scalar = all(x.name in ("real", "bool") for x in node.function.signature.parameters.values())
    return call.definition if is_scalar and (call := unfold_call(node)) else None


@cache_per_statement
def _abstract_operands(statement: Statement, node: Node) -> Node:
    """Return `node` with its operands replaced by the bound variables "0", "1", ..."""
    children = enumerate(tree.iterate_children(node))
    names = {id(x): tree.Name(str(index), text=x.text, type=x.type) for index, x in children}

    def replace_children(part: Value) -> Value:
        return tuple(map(replace_children, part)) if type(part) is tuple else names.get(id(part), part)

    return type(node)(**{key: replace_children(part) for key, part in vars(node).items()})


def _iterate_leaves(value: Value) -> Iterator[Value]:
    pending = [value]
    for part in pending:
        if type(part) is tuple:
            pending += part
        elif isinstance(part, Mapping):
            pending += part.values()
        elif isinstance(part, MDP | SSP):
            pending += (part.rows, part.costs if isinstance(part, SSP) else part.rewards)
        else:
            yield part


def _find_unknowns(value: Value) -> list[SmtTerm | Proposition]:
    return list({id(x): x for x in _iterate_leaves(value) if isinstance(x, SmtTerm | Proposition)}.values())


def _concretize_leaf(x: Value) -> Value:
    if isinstance(x, SmtTerm):
        return int(x.value.p) if x.is_integer and x.value.q == 1 else x.value
    return x.value if isinstance(x, Proposition) else x


def _shift_leaf(unknown: SmtTerm, step: Number, x: Value) -> Value:
    return _concretize_leaf(x) + step if x is unknown else _concretize_leaf(x)


def _map_leaves(value: Value, function: Callable[[Value], Value]) -> Value:
    if type(value) is tuple:
        return tuple([_map_leaves(part, function) for part in value])
    if isinstance(value, Mapping):
        return {name: _map_leaves(part, function) for name, part in value.items()}
    if isinstance(value, MDP | SSP):
        mapped = _map_leaves(value.rows, function)
        rows = tuple(tuple(tuple(x for x in row if x[1]) for row in xs) for xs in mapped)
        if isinstance(value, SSP):
            return SSP(rows, _map_leaves(value.costs, lambda x: fmpq(function(x))))
        return MDP.from_valid_rows(rows, _map_leaves(value.rewards, lambda x: fmpq(function(x))))
    return function(value)


def _add_slope(plane: Value, base: Value, shifted: Value, steps: Number) -> Value:
    if type(base) is tuple:
        if len(base) != len(shifted):
            raise UndecidedError(f"the length of the result changed from {len(base)} to {len(shifted)}")
        return tuple(_add_slope(*parts, steps) for parts in zip(plane, base, shifted, strict=True))
    if isinstance(base, Infinity) or isinstance(shifted, Infinity):
        return plane
    return plane + steps * (to_nearby_rational(shifted) - to_nearby_rational(base))


def _compute_minor(matrix: Value, rows: Sequence[int], columns: Sequence[int]) -> Number:
    """Use Laplace expansion, which needs no pivot."""
    if not rows:
        return 1
    minors = (_compute_minor(matrix, rows[1:], [j for j in columns if j != column]) for column in columns)
    return sum_numbers(matrix[rows[0]][columns[k]] * minor * (-1) ** k for k, minor in enumerate(minors))
