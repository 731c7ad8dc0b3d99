"""Numbers: extremes, sums, elementary functions and number theory."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import batched

from flint import fmpq, fmpq_poly, fmpz

from exactcheck import numbers
from exactcheck.errors import UndecidedError, UndefinedError
from exactcheck.language import arithmetic as operators
from exactcheck.language.arithmetic import SCALAR_OPERATIONS, Operation, require_within_bit_limit
from exactcheck.language.functions import function
from exactcheck.language.limits import check_work_limit
from exactcheck.language.types import Value
from exactcheck.language.vocabulary.matrix_limits import list_row_bits
from exactcheck.numbers import NEG_INF, Number, Truth, check_bit_limit

type Vector = tuple[Number, ...]

#: Proving a larger number prime can take minutes.
_MAX_PRIME_BITS = 1024
_MAX_ROOT_DEGREE = 1000


@function("indicator(condition: bool) -> nat", definition="1 if condition else 0")
def indicator(condition: Truth) -> int:
    """1 if the condition is true, else 0. Arithmetic on a condition applies it implicitly."""
    return 1 if condition else 0


@function("sum(xs: list[N]) -> N", symbol="∑")
def sum_of(terms: Vector) -> Number:
    """The sum of a list of numbers; 0 for the empty list."""
    return operators.sum_within_limit(terms)


@function("sum(conditions: list[bool]) -> nat", definition="len([c for c in conditions if c])", symbol="∑")
def count_true(conditions: tuple[Truth, ...]) -> int:
    """The number of true conditions."""
    return sum(map(indicator, conditions))


def _sum_arrays(terms: tuple[Value, ...], start: Value, depth: int) -> Value:
    if start is None and not terms:
        raise UndefinedError("an empty sum of arrays has no shape; pass a start, as in sum(xs, zero)")
    add = operators.lift_entrywise(SCALAR_OPERATIONS["+"], depth, depth)
    return reduce(add, terms if start is None else (start, *terms))


@function("sum(vectors: list[list[N]], start: list[N]) -> list[N]", symbol="∑")
def sum_of_vectors(terms: tuple[Value, ...], start: Value = None) -> Value:
    """The entrywise sum of vectors. Without `start` there must be at least one."""
    return _sum_arrays(terms, start, 1)


@function("sum(matrices: list[list[list[N]]], start: list[list[N]]) -> list[list[N]]", symbol="∑")
def sum_of_matrices(terms: tuple[Value, ...], start: Value = None) -> Value:
    """The entrywise sum of matrices. Without `start` there must be at least one."""
    return _sum_arrays(terms, start, 2)


@function("prod(xs: list[N]) -> N", symbol="∏")
def prod(factors: Vector) -> Number:
    """The product of a list of numbers; 1 for the empty list."""
    result: Number = _reduce_pairwise(SCALAR_OPERATIONS["*"], factors)
    return result


def _reduce_pairwise(operation: Operation, factors: Sequence[Number]) -> Value:
    """Reduce as a balanced tree, since long multiplication is fastest on operands of equal length."""
    # The levels are lazy, so an oversized result is refused before any level is in memory.
    level: Iterable[Number] = (1, *factors)
    for _ in range(len(factors).bit_length()):
        pairs = batched(level, 2, strict=False)
        level = (require_within_bit_limit(reduce(operation, pair)) for pair in pairs)
    return next(iter(level))


def _require_nonempty(items: Vector) -> Vector:
    if not items:
        raise UndefinedError("the list is empty")
    return items


@function("mean(xs: vector) -> real", definition="sum(xs) / len(xs)")
def mean(terms: Vector) -> Number:
    """The arithmetic mean of a nonempty list."""
    return numbers.divide(sum_of(_require_nonempty(terms)), len(terms))


@function("max(*xs: list[N]) -> N", smooth=False, symbol="max")
def max_of(items: Vector) -> Number:
    """The largest entry of a nonempty list, or of several arguments."""
    return reduce(numbers.maximum, _require_nonempty(items))


@function("min(*xs: list[N]) -> N", smooth=False, symbol="min")
def min_of(items: Vector) -> Number:
    """The smallest entry of a nonempty list, or of several arguments."""
    return reduce(numbers.minimum, _require_nonempty(items))


@function(
    "argmax(xs: vector) -> nat",
    definition="[i for i in range(len(xs)) if all(j == i or xs[j] <= xs[i] for j in range(len(xs)))][0]",
)
def argmax(items: Vector) -> int:
    """The first index of the largest entry."""
    return max(range(len(_require_nonempty(items))), key=lambda index: items[index])


@function("argmin(xs: vector) -> nat", definition="argmax(-xs)")
def argmin(items: Vector) -> int:
    """The first index of the smallest entry."""
    return argmax(tuple(-item for item in items))


@function("abs(x: N) -> N", definition="max(x, -x)", smooth=False, brackets="||")
def absolute(x: Number) -> Number:
    """The absolute value."""
    return numbers.absolute(x)


@function("abs(xs: list[N]) -> list[N]", definition="[abs(x) for x in xs]", smooth=False, brackets="||")
def absolute_entries(items: Vector) -> Vector:
    """The absolute value of each entry."""
    return tuple(map(numbers.absolute, items))


@function("sign(x: real) -> int", definition="1 if x > 0 else -1 if x < 0 else 0")
def sign(x: Number) -> int:
    """-1, 0 or 1."""
    return numbers.sign(x)


@function("floor(x: real) -> int", brackets="⌊⌋")
def floor(x: Number) -> int:
    """The greatest integer that is not above x."""
    return numbers.floor(x)


@function("ceil(x: real) -> int", definition="-floor(-x)", brackets="⌈⌉")
def ceil(x: Number) -> int:
    """The least integer that is not below x."""
    return numbers.ceil(x)


@function("sqrt(x: real) -> real", junk=lambda x: None if x is NEG_INF else 0, symbol="√")
def sqrt(x: Number) -> Number:
    """The square root of x >= 0."""
    return numbers.sqrt(x)


@function("exp(x: real) -> real")
def exp(x: Number) -> Number:
    """The exponential."""
    return numbers.exp(x)


@function("log(x: real) -> real", junk=lambda x: None if x is NEG_INF else 0 if x == 0 else numbers.log(-x))
def log(x: Number) -> Number:
    """The natural logarithm of x > 0. For another base, divide by its logarithm."""
    return numbers.log(x)


def check_root_limit(degree: int, coefficient_bits: int) -> None:
    description = f"isolating the roots of a polynomial of degree {degree:,} with {coefficient_bits:,} bits"
    check_work_limit(8 * degree**2 * coefficient_bits, description)


@function("root(coefficients: rational_vector, k: nat) -> real")
def root(coefficients: tuple[fmpq, ...], k: int) -> Number:
    """The k-th smallest of the distinct real roots of c[0] + c[1] x + c[2] x^2 + ..., from k = 0."""
    if len(coefficients) > _MAX_ROOT_DEGREE + 1:
        raise UndecidedError(f"the degree {len(coefficients) - 1:,} is above the limit of {_MAX_ROOT_DEGREE}")
    check_root_limit(len(coefficients) - 1, max(list_row_bits([coefficients])))
    roots = numbers.find_real_roots(fmpq_poly(list(coefficients)))
    if k >= len(roots):
        raise UndefinedError(f"the polynomial has only {len(roots)} distinct real roots")
    return roots[k][0]


@function("factorial(n: nat) -> nat", definition="prod(i + 1 for i in range(n))")
def factorial(n: int) -> int:
    """n!"""
    check_bit_limit(n * (n.bit_length() - 2))
    return int(fmpz.fac_ui(n))  # type: ignore[arg-type]


@function(
    "binomial(n: nat, k: int) -> nat",
    definition="floor(prod(n - i for i in range(k)) // factorial(k)) if 0 <= k <= n else 0",
)
def binomial(n: int, k: int) -> int:
    """The number of k-element subsets of an n-element set; 0 unless 0 <= k <= n."""
    if not 0 <= k <= n:
        return 0
    k = min(k, n - k)
    check_bit_limit(k * max(1, n.bit_length() - k.bit_length()))
    return int(fmpz(n - k + 1).rising(k) // factorial(k) if n >> 62 else fmpz.bin_uiui(n, k))


@function("gcd(*xs: list[int]) -> nat")
def gcd(integers: tuple[int, ...]) -> int:
    """The greatest common divisor of a list, or of several arguments."""
    return int(reduce(fmpz.gcd, integers, fmpz(0)))


@function("lcm(*xs: list[int]) -> nat")
def lcm(integers: tuple[int, ...]) -> int:
    """The least common multiple of a list, or of several arguments."""
    return int(_reduce_pairwise(lambda a, b: int(fmpz(a).lcm(b)), integers))


@function(
    "is_prime(n: int) -> bool", definition="n > 1 and all(n % d != 0 for d in range(2, floor(sqrt(n)) + 1))"
)
def is_prime(n: int) -> bool:
    """Whether n is prime, by proof and not by a probable-prime test."""
    if n.bit_length() > _MAX_PRIME_BITS:
        raise UndecidedError(f"is_prime has a limit of {_MAX_PRIME_BITS} bits, got {n.bit_length():,}")
    return n > 1 and bool(fmpz(n).is_prime())
