# ruff: noqa: E501
import math
import random
from fractions import Fraction

import pytest
from flint import fmpq

from exactcheck.errors import InputError, UndecidedError, UndefinedError
from exactcheck.numbers import INF
from tests.support.statements import evaluate_expression, verify_tables


def generate_expression(rng, depth, names):
    """The same random expression in our language and in Python over `Fraction`."""
    if depth == 0:
        digit = rng.randrange(4)
        return (
            (name := rng.choice(names), name) if names and rng.random() < 0.5 else (f"{digit}", f"F({digit})")
        )
    parts = [generate_expression(rng, rng.randrange(depth), names) for _ in range(3)]
    name = f"i{depth}"
    form = rng.choice(
        [
            *(f"{{0}} {rng.choice(['+', '-', '*', '/'])} {{1}} {operator} {{2}}" for operator in "+-*/%"),
            "({0})",
            "-{0}",
            "(({0}) // ({1}) + ZERO)",
            "({0}) ** 2",
            "max({0}, {1})",
            "abs({0})",
            "({0} if {1} <= {2} else {1})",
            "({0} if not {0} < {1} < {2} or {1} == {2} and {0} != {2} else {1})",
            "[{0}, {1}, {2}][1:][1]",
            None,
        ]
    )
    if form is None:
        parts[0] = generate_expression(rng, depth - 1, [*names, name])
        form = f"(ZERO + sum({{0}} for {name} in [ZERO, {{1}}, {{2}}] if {name} >= 0))"
    source, python_source = (form.format(*side) for side in zip(*parts, strict=True))
    return source.replace("ZERO", "0"), python_source.replace("ZERO", "F(0)")


def test_expressions_agree_with_python_over_fractions():
    rng = random.Random(1)
    undefined = 0
    for _ in range(600):
        source, python_source = generate_expression(rng, 4, [])
        try:
            expected = eval(python_source, {"F": Fraction})
        except ZeroDivisionError:
            undefined += 1
            with pytest.raises(UndefinedError):
                evaluate_expression(source)
        else:
            assert str(evaluate_expression(source)) == str(expected), source
    assert 50 < undefined < 400


@pytest.mark.parametrize(
    "formula",
    [
        "2^3 + 1 = 9 and -2^2 = -4 and 2^3^2 = 512 and 2^-1 = 1/2",
        "0.1 + 0.2 == 0.3 and 1e-3 == 1/1000 and .5 == ½ and 1_000 == 10³",
        "3 − 5 ≤ −2 ≠ 2 · 3 × 1 ≥ 6",
        "[1, 2] + [3, 4] == [4, 6] and 2 * [1, 2] == [2, 4] and [1, 2] / 2 == [1/2, 1] and -[1] == [-1]",
        "[1, 2] <= [1, 3] and not [1, 2] < [1, 3] and [1, 2] != [1, 3] and not [1, 2] != [1, 2]",
        "[[1, 2], [3]] >= 1 and [0, 0] == 0 and [1] != [1, 1] and [] == []",
        "[1, 2] @ [3, 4] == 11 == [1, 2] · [3, 4] and [[1, 2], [3, 4]] @ [1, 0] == [1, 3]",
        "[1, 0] @ [[1, 2], [3, 4]] == [1, 2] and [[0, 1], [1, 0]] @ [[1, 2], [3, 4]] == [[3, 4], [1, 2]]",
        "[[[1, 2]], [[3, 4], [0, 1]]] @ [1, 1] == [[3], [7, 1]]",
        "0 * inf == 0 and inf + 1 == ∞ and 1 / inf == 0 and [0, 1] @ [inf, 2] == 2 and -inf < inf <= inf",
        "sqrt(2) + sqrt(3) == sqrt(5 + 2*sqrt(6)) and log(6) == log(2) + log(3)",
        "-7 // 2 == -4 and -7 % 2 == 1 and 7/2 // 1 == 3 and 7/2 % 1 == 1/2",
        "2 in [1, 2, 3] and 1/2 not in {0, 1} and [1, 2] in [[1, 2]] and sqrt(4) in range(3)",
        "[a * b for a, b in zip([1, 2], [3, 4])] == [3, 8] and [i for i, (a, b) in enumerate([(5, 6)])] == [0]",
        "{a: 1, b: [2]}.b[0] == 2 and (1, [2])[1] == [2] and {a: 1/2} == {a: 0.5}",
        "sum(x > 1 for x in [1, 2, 3]) == 2 and 3 * (1 < 2) == 3 and (1 < 2) == 1",
        "sum([]) == 0 and prod([]) == 1 and all([]) and not any([]) and prod(range(1, 6)) == factorial(5)",
        "sum([x, 1] for x in range(3)) == [3, 3] and sum([[[1]], [[2]]], [[4]]) == [[7]]",
        "argmax([1, 3, 3]) == 1 and argmin([2, 1, 1]) == 1 and mean([1, 2]) == 3/2",
        "range(5)[1:3] == [1, 2] and range(3)[:9] == [0, 1, 2] and range(3)[::-1] == [2, 1, 0]",
        "range(5, 0, -2) == [5, 3, 1] and range(-1) == [] and range(4/2) == [0, 1] and [4, 5][2/2] == 5",
        "binomial(5, 2) == 10 and binomial(2, 5) == 0 and binomial(10^30, 2) == 10^30 * (10^30 - 1) / 2",
        "gcd(12, 18) == 6 and lcm([4, 6]) == 12 and is_prime(2^61 - 1) and not is_prime(561) and not is_prime(-2)",
        "len(subsets(range(4))) == 16 and subsets([1, 2, 3], 2) == [[1, 2], [1, 3], [2, 3]]",
        "product([0, 1], [5]) == [[0, 5], [1, 5]] and len(sequences([0, 1], 3)) == 8 and len(permutations([1, 2, 3])) == 6",
        "concat([1], [2, 3]) == [1, 2, 3] and sorted([2, 1/2]) == reversed([2, 1/2]) and distinct([1/2, 0.5, 1]) == [1/2, 1]",
        "replace([1, 2], 0, 5) == [5, 2] and root([-2, 0, 1], 1) == sqrt(2)",
        "implies(1 > 2, 1/0 > 0) and (1 < 2 or 1/0 > 0) and not (1 > 2 > 1/0) and any(1/x > 0 for x in [1, 0])",
        "iff(1 > 2, 3 > 4) and not iff(1 < 2, 3 > 4)",
        "[[x for x in range(x)] for x in range(3)] == [[], [0], [0, 1]]",
    ],
)  # fmt: skip
def test_true_formulas(formula):
    assert evaluate_expression(formula) is True


def test_long_products_agree_with_fractions():
    rng = random.Random(2)
    A = [[Fraction(rng.randint(-9, 9), rng.randint(1, 9)) for _ in range(12)] for _ in range(12)]
    tables = {"given": {"A": "matrix"}, "instance": {"A": [list(map(str, row)) for row in A]}}
    square = [[sum(A[i][k] * A[k][j] for k in range(12)) for j in range(12)] for i in range(12)]
    expected = tuple(tuple(fmpq(x.numerator, x.denominator) for x in row) for row in square)
    assert evaluate_expression("A @ A", **tables) == expected
    assert evaluate_expression("[[r @ c for c in transpose(A)] for r in A]", **tables) == expected
    assert evaluate_expression("A @ [sqrt(2) * x for x in A[0]] == sqrt(2) * (A @ A[0])", **tables) is True
    assert type(evaluate_expression("range(20) @ range(20)")) is int


def test_rows_of_a_model():
    model = {"P": [[["1/4", "3/4"], [1, 0]], [{"1": 1}]], "r": [[1, 2], [3]]}
    tables = {"given": {"M": "mdp"}, "instance": {"M": model}}
    assert evaluate_expression("M.P[0][0] @ [4, 8] * 2 + M.r[1][0]", **tables) == 17
    assert evaluate_expression("M.P[1][0] @ [inf, 1]", **tables) == 1
    assert evaluate_expression("M.P @ [0, inf]", **tables) == ((INF, 0), (INF,))
    assert evaluate_expression("policies(M)", **tables) == ((0, 0), (1, 0))
    for expression in ("M.P[1][1] @ [1, 1]", "M.P[0][0] @ [1, 1, 1]", "M.P[2]", "M.P[-1][0] @ [1, 1]"):
        with pytest.raises(UndefinedError):
            evaluate_expression(expression, **tables)


@pytest.mark.parametrize(
    "partial",
    [
        "1/0", "1 // 0", "1 % 0", "sqrt(-1)", "log(0)", "inverse([[0]])", "inf - inf", "[1][-1]", "[1][1]",
        "[1, 2][1/2]", "[1, 2][-1:]", "min([x for x in range(0)])", "(-8)^(1/3)", "0^-1", "[1] + [1, 2]",
        "[1] <= [1, 2]", "[1] @ [1, 2]", "factorial(-1)", "floor(inf)", "zip([1], [])", "det([[1, 2], [3]])",
    ],
)  # fmt: skip
def test_partial_operations_name_the_subterm(partial):
    with pytest.raises(UndefinedError) as failure:
        evaluate_expression(f"[({partial}) for k in [7]]")
    assert partial in failure.value.format_with_subterm()
    assert "k = 7" in failure.value.format_with_subterm()


@pytest.mark.parametrize(
    ("subterm", "junk"),
    [("1/0", "0"), ("sqrt(-1)", "0"), ("log(0)", "0"), ("log(-2)", "log(2)"), ("5 // 0", "0"), ("5 % 0", "5"),
     ("0^-1", "0"), ("inverse([[1, 1], [1, 1]])", "[[0, 0], [0, 0]]"), ("[1, 2] / 0", "[0, 0]")],
)  # fmt: skip
def test_lean_semantics_takes_and_reports_junk_values(subterm, junk):
    result = verify_tables({"statement": {"semantics": "lean", "claim": {"c": f"{subterm} == {junk}"}}})
    assert result.verdict == "holds"
    assert [subterm in note for note in result.notes] == [True]


@pytest.mark.parametrize("partial", ["inf - inf", "inf / inf", "[1][2]", "(-8)^(1/3)", "inverse([[1, 2]])"])
def test_lean_semantics_leaves_the_rest_undefined(partial):
    with pytest.raises(UndefinedError):
        evaluate_expression(partial, semantics="lean")


@pytest.mark.parametrize(
    ("term", "note_text"),
    [("n - 3", "truncate"), ("n - 1 - 2", "truncate"), ("1 / n", "floor"), ("n - 2", None), ("4 / n", None),
     ("max(n - 3, 0)", None), ("n - 3.0", None), ("1 // n", None)],
)  # fmt: skip
def test_lean_semantics_reports_truncation(term, note_text):
    statement = {"semantics": "lean", "given": {"n": "nat"}, "claim": {"c": f"{term} < 9"}}
    notes = verify_tables({"statement": statement, "instance": {"n": 2}}).notes
    assert [note_text in note for note in notes] == ([True] if note_text else [])


def test_recursion_is_memoised_and_may_be_deep():
    fibonacci = {"f(k)": "k if k < 2 else f(k - 1) + f(k - 2)"}
    assert evaluate_expression("f(90)", define=fibonacci) == 2880067194370816120
    assert evaluate_expression("f(20000)", define={"f(k)": "0 if k == 0 else 1 + f(k - 1)"}) == 20000
    through_a_quantifier = {"f(k)": "k == 0 or all(f(j) for j in [k - 1] if f(j))"}
    assert evaluate_expression("f(20000)", define=through_a_quantifier) is True
    assert (
        evaluate_expression("f(3000, sqrt(2)) > 1", define={"f(k, x)": "x if k == 0 else f(k - 1, x + 1)"})
        is True
    )


def test_recursive_result_types_reach_a_fixed_point():
    mutual = {"even(k)": "k == 0 or odd(k - 1)", "odd(k)": "k != 0 and even(k - 1)"}
    assert evaluate_expression("even(10) and not odd(10)", define=mutual) is True
    assert evaluate_expression("f(3)", define={"f(k)": "1 if k == 0 else f(k - 1) / 2"}) == fmpq(1, 8)
    assert evaluate_expression("f(3)", define={"f(k)": "1 + sum(f(j) for j in range(k))"}) == 8
    assert evaluate_expression(
        "f(2)", define={"f(k)": "[1, 2] if k == 0 else sum(f(j) for j in range(k))"}
    ) == (2, 4)
    assert evaluate_expression("f(2)", define={"f(k)": "[] if k == 0 else concat(f(k - 1), [[k]])"}) == (
        (1,),
        (2,),
    )


def test_lets_are_lazy_and_namespaces_are_separate():
    assert (
        evaluate_expression(
            "sum + f", let={"sum": "sum([1, 2])", "f": "f(1)", "bad": "1/0"}, define={"f(x)": "x"}
        )
        == 4
    )
    chain = {f"x{i}": f"x{i - 1} + 1" if i else "0" for i in range(2000)}
    assert evaluate_expression("x1999", let=chain) == 1999


def test_a_named_formula_is_not_evaluated_at_every_use():
    lets = {f"p{i}": f"p{i - 1} and p{i - 1}" if i else "1 < 2" for i in range(80)}
    assert verify_tables({"statement": {"let": lets, "claim": {"c": "p79"}}}).verdict == "holds"


@pytest.mark.parametrize(
    "huge",
    ["10**10**10", "factorial(10**9)", "range(10**12)", "binomial(10**9, 10**8)", "endless(0)", "squares(2)",
     "subsets(range(100))", "sequences([0, 1], 10**9)", "permutations(range(30))", "is_prime(2**9689 - 1)"],
)  # fmt: skip
def test_limits_give_undecided(huge):
    with pytest.raises(UndecidedError):
        evaluate_expression(huge, define={"endless(k)": "1 + endless(k + 1)", "squares(x)": "squares(x * x)"})


def test_nested_loops_hit_the_step_limit():
    case = {"statement": {"claim": {"c": "all(i + j >= 0 for i in range(1000) for j in range(1000))"}}}
    assert "--max-size" in verify_tables(case, max_size=1000).judgement.claims["c"].reason


def test_long_literals_and_sums_are_accepted():
    assert evaluate_expression(" + ".join(["1/2"] * 5000)) == 2500
    assert evaluate_expression(f"1{'0' * 9999} == 10^9999") is True
    assert evaluate_expression("factorial(2000)") == math.factorial(2000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gama + 1", "did you mean 'gamma'"),
        ("sqr(2)", "did you mean 'sqrt'"),
        ("M.p", "did you mean 'P'"),
        ("2 gamma", "needs `*`"),
        ("0,5", "decimals with a point"),
        ("(1 + 2", "expected `)`"),
        ("|gamma|", "abs(x)"),
        ("M.r[0, 1]", "A[i][j]"),
        ("[1] * [2]", "u @ v"),
        ("gamma(1)", "it is a value"),
        ("diameter", "it is a function"),
        ("diameter(gamma)", "does not take (real)"),
        ("1 and 2", "a condition is needed"),
        ("[1, [2]]", "of one type"),
        ("[1] <= [[1]]", "cannot compare"),
        ("any([1] <= [2])", "covers every entry"),
        ("max([1], default=0)", "unknown name 'default'"),
        ("1 if 1 > 2 else nonsense", "unknown name"),
        ("__import__('os')", "unknown function"),
        ("_result", "depends on itself"),
        ("1e999999999", "too large"),
        ("(" * 10000 + "1" + ")" * 10000, "nested"),
        ("-" * 10000 + "1", "nested"),
        ("M.r" + "[0:]" * 10000, "nested"),
        ("[1 " + "for x in [1] " * 1000 + "]", "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_expression_gives_a_located_error(text, message):
    with pytest.raises(InputError) as failure:
        evaluate_expression(text, given={"gamma": "real", "M": "mdp"})
    assert message in str(failure.value)
    assert "let._result" in str(failure.value)


def test_an_unused_function_is_still_checked():
    with pytest.raises(InputError, match=r"define\.f: unknown name 'y'"):
        evaluate_expression("1", define={"f(x)": "x + y"})


def test_random_text_is_an_input_error_or_has_a_verdict():
    rng = random.Random(3)
    pieces = "x v M . P r ( ) [ ] { } , : + - * / // % @ ** < == in not and or if else for 0 1 ½ inf sum max all f 'a' ²"
    types = "real nat vector list mdp policy record table ( ) [ ] , : in for where x M 1 2 inf"
    accepted = 0
    for _ in range(4000):
        text = " ".join(rng.choices(pieces.split(), k=rng.randint(1, 7)))
        given = {"x": "real", "v": "vector(2)", "M": "mdp"}
        instance = {"x": 0, "v": [1, 0], "M": {"P": [[[1]]], "r": [[0]]}}
        if rng.random() < 0.3:
            given["y"], instance["y"] = " ".join(rng.choices(types.split(), k=rng.randint(1, 4))), [1]
        try:
            verify_tables(
                {
                    "statement": {"given": given, "let": {"a": text}, "define": {"f(k)": "k"}},
                    "instance": instance,
                }
            )
            accepted += 1
        except InputError:
            pass
    assert accepted > 50
