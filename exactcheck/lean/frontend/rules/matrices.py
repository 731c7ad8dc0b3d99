"""Multiplication, powers and inverses, which are entrywise except on matrices; vectors; determinants."""

from collections.abc import Sequence
from functools import cache, partial, reduce
from itertools import combinations
from typing import Any

from exactcheck.errors import UndecidedError
from exactcheck.lean.frontend.enumeration import list_values
from exactcheck.lean.frontend.functions import Table
from exactcheck.lean.frontend.propositions import Comparison, Proposition, conjoin, defer, join_over
from exactcheck.lean.frontend.rules.analysis import raise_number
from exactcheck.lean.frontend.rules.arithmetic import (
    ALGEBRAS,
    NUMBERS,
    apply_entrywise,
    divide_values,
    make_constant,
    multiply_numbers,
    require_integer,
    require_type,
)
from exactcheck.lean.frontend.rules.registry import RESULT, rule
from exactcheck.lean.frontend.values import (
    FunctionKind,
    FunctionType,
    Scalar,
    Type,
    Value,
)
from exactcheck.numbers import Number, divide, sum_numbers

type Rows = Sequence[Sequence[Number]]

#: Determinants are expanded by minors, so that entries may be symbolic.
_MAX_DIMENSION = 8
_MAX_MATRIX_EXPONENT = 200
_DETERMINANT_LEMMAS = "Matrix.det_fin_two Matrix.det_fin_three Matrix.det_unique"


def _is_matrix(type_: Type) -> bool:
    return isinstance(type_, FunctionType) and type_.kind is FunctionKind.MATRIX


def _read_rows(evaluator: Any, type_: Type, matrix: Value) -> Rows:
    row_type = type_.get_codomain(None)
    entry_type = row_type.get_codomain(None)
    require_type(isinstance(entry_type, Scalar), "matrix algebra", entry_type)
    columns = list_values(evaluator, row_type.domain)
    return [[matrix(i)(j) for j in columns] for i in list_values(evaluator, type_.domain)]


def _make_matrix(evaluator: Any, type_: Type, rows: Rows) -> Value:
    row_type = type_.get_codomain(None)
    columns = list_values(evaluator, row_type.domain)
    tables = [Table(evaluator, row_type, columns, row) for row in rows]
    return Table(evaluator, type_, list_values(evaluator, type_.domain), tables)


@rule("HMul.hMul", types=(RESULT, 0, 1), carriers=ALGEBRAS, lemmas="Matrix.mul_apply Matrix.one_apply")
def multiply_values(
    evaluator: Any, type_: Type, left_type: Type, right_type: Type, left: Value, right: Value
) -> Value:
    if isinstance(type_, Scalar):
        return multiply_numbers(evaluator, type_, left, right)
    if isinstance(type_, FunctionType) and type_.kind is FunctionKind.PLAIN:
        return lambda x: multiply_alike(evaluator, type_.get_codomain(x), left(x), right(x))
    if not _is_matrix(type_):
        return apply_entrywise(multiply_numbers, evaluator, type_, left, right)
    first, second = _read_rows(evaluator, left_type, left), _read_rows(evaluator, right_type, right)
    width = len(list_values(evaluator, type_.get_codomain(None).domain))
    evaluator.consume_steps(len(first) * len(second) * width)
    rows = [
        [
            sum_numbers(
                multiply_numbers(evaluator, Scalar.REAL, x, other[j])
                for x, other in zip(row, second, strict=True)
            )
            for j in range(width)
        ]
        for row in first
    ]
    return _make_matrix(evaluator, type_, rows)


def multiply_alike(evaluator: Any, type_: Type, left: Value, right: Value) -> Value:
    """Multiply two values of one type."""
    return multiply_values(evaluator, type_, type_, type_, left, right)


@rule("HPow.hPow", types=(RESULT, 1), carriers=ALGEBRAS, lemmas="pow_succ")
def raise_value(evaluator: Any, type_: Type, exponent_type: Type, base: Value, exponent: Value) -> Value:
    require_type(isinstance(exponent_type, Scalar), "an exponent", exponent_type)
    if isinstance(type_, FunctionType) and type_.kind is FunctionKind.PLAIN:
        return lambda x: raise_value(evaluator, type_.get_codomain(x), exponent_type, base(x), exponent)
    if not _is_matrix(type_):
        return apply_entrywise(partial(raise_number, exponent=exponent), evaluator, type_, base)
    require_type(exponent_type is Scalar.NAT, "a negative or real power", type_)
    if require_integer(exponent) > _MAX_MATRIX_EXPONENT:
        raise UndecidedError(f"the matrix exponent {exponent} exceeds {_MAX_MATRIX_EXPONENT}")
    return reduce(
        partial(multiply_alike, evaluator, type_),
        [base] * exponent,
        make_constant(evaluator, type_, 1),
    )


def _compute_minor(
    evaluator: Any, rows: Rows, row_indices: Sequence[int], column_indices: Sequence[int]
) -> Number:
    if len(rows) > _MAX_DIMENSION:
        raise UndecidedError(f"a determinant has dimension {len(rows)}, more than {_MAX_DIMENSION}")

    @cache
    def expand(columns: tuple[int, ...]) -> Number:
        evaluator.consume_steps(len(columns))
        if not columns:
            return 1
        row = rows[row_indices[-len(columns)]]
        return sum_numbers(
            (-1) ** k * row[j] * expand(columns[:k] + columns[k + 1 :]) for k, j in enumerate(columns)
        )

    return expand(tuple(column_indices))


@rule("Matrix.det", types=(0,), lemmas=_DETERMINANT_LEMMAS)
def compute_determinant(evaluator: Any, type_: Type, matrix: Value) -> Number:
    rows = _read_rows(evaluator, type_, matrix)
    return _compute_minor(evaluator, rows, range(len(rows)), range(len(rows)))


@rule(
    "Inv.inv",
    types=(RESULT,),
    carriers=(*NUMBERS, "pi", "Matrix"),
    lemmas=f"Matrix.inv_def Matrix.adjugate_fin_two Matrix.adjugate_fin_three {_DETERMINANT_LEMMAS}",
)
def invert_value(evaluator: Any, type_: Type, value: Value) -> Value:
    if isinstance(type_, FunctionType) and type_.kind is FunctionKind.PLAIN:
        return lambda x: invert_value(evaluator, type_.get_codomain(x), value(x))
    if not _is_matrix(type_):
        return divide_values(evaluator, type_, make_constant(evaluator, type_, 1), value)
    entry_type = type_.get_codomain(None).get_codomain(None)
    require_type(entry_type in (Scalar.RAT, Scalar.REAL), "the matrix inverse", entry_type)
    rows, determinant = _read_rows(evaluator, type_, value), compute_determinant(evaluator, type_, value)
    if determinant == 0:
        evaluator.record_junk(lambda: "the inverse of a singular matrix is 0")
        return make_constant(evaluator, type_, 0)
    indices = range(len(rows))
    others = [[k for k in indices if k != i] for i in indices]
    inverse = [
        [
            divide((-1) ** (i + j) * _compute_minor(evaluator, rows, others[j], others[i]), determinant)
            for j in indices
        ]
        for i in indices
    ]
    return _make_matrix(evaluator, type_, inverse)


@rule("Matrix.rank", types=(0,))
def compute_rank(evaluator: Any, type_: Type, matrix: Value) -> int:
    rows = _read_rows(evaluator, type_, matrix)
    for size in range(len(rows), 0, -1):
        for row_indices in combinations(range(len(rows)), size):
            if any(
                _compute_minor(evaluator, rows, row_indices, x) != 0
                for x in combinations(range(len(rows[0])), size)
            ):
                return size
    return 0


def _test_definiteness(symbol: str, evaluator: Any, type_: Type, matrix: Value) -> Proposition:
    """By Sylvester's criterion: the matrix is symmetric, and every principal minor has the sign."""
    rows = _read_rows(evaluator, type_, matrix)
    indices = range(len(rows))
    subsets = [subset for size in indices for subset in combinations(indices, size + 1)]
    signs = join_over(
        True, subsets, lambda subset: Comparison(symbol, 0, _compute_minor(evaluator, rows, subset, subset))
    )
    return conjoin(partial(test_symmetry, evaluator, type_, matrix), defer(signs))


_QUADRATIC_FORM = "Matrix.IsHermitian.ext_iff Matrix.mulVec dotProduct"
rule("Matrix.PosSemidef", types=(0,), lemmas=f"Matrix.posSemidef_iff_dotProduct_mulVec {_QUADRATIC_FORM}")(
    partial(_test_definiteness, "<=")
)
rule("Matrix.PosDef", types=(0,), lemmas=f"Matrix.posDef_iff_dotProduct_mulVec {_QUADRATIC_FORM}")(
    partial(_test_definiteness, "<")
)


@rule(
    "Matrix.IsHermitian",
    "Matrix.IsSymm",
    types=(0,),
    lemmas="Matrix.IsHermitian.ext_iff Matrix.IsSymm.ext_iff",
)
def test_symmetry(evaluator: Any, type_: Type, matrix: Value) -> Proposition:
    rows = _read_rows(evaluator, type_, matrix)
    pairs = combinations(range(len(rows)), 2)
    return join_over(
        True, pairs, lambda pair: Comparison("==", rows[pair[0]][pair[1]], rows[pair[1]][pair[0]])
    )


@rule("Matrix.vecCons", "Fin.cons")
def prepend_entry(_: Any, head: Value, tail: Value, index: Value) -> Value:
    return head if index == 0 else tail(index - 1)


@rule("Matrix.vecEmpty", "Fin.elim0")
def raise_empty_index(*_: Any) -> Value:
    # Only an infeasible path of a symbolic evaluation gets here.
    raise UndecidedError("an empty vector is indexed")
