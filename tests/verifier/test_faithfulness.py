"""Written cases and certificates keep their meaning, and an undecided comparison decides nothing."""

import json

import pytest

from exactcheck.errors import InputError, UndecidedError
from exactcheck.formats.writing import format_case
from exactcheck.language.comparisons import are_equal
from exactcheck.verifier.replay import check_certificate
from exactcheck.verifier.verification import build_certificate
from tests.support.statements import evaluate_expression, verify_tables

#: A true equation that is beyond the tie test.
UNDECIDED = "(1 + exp(1))^(10^9) == (1 + 2*exp(1) + exp(2))^(5*10^8)"
#: Numbers whose exact form would not read back: the statement's functions, and how the case gives them.
UNWRITABLE = {
    "own sqrt": ({"sqrt(x)": "x"}, "2^(1/2)"),
    "too deep": ({"f(k)": "1 if k == 0 else sqrt(1 + f(k - 1))"}, "f(200)"),
    "irrational polynomial": ({}, "eigenvalues([[sqrt(2), 1, 0], [1, 0, 1], [0, 1, 3]])[0]"),
}


@pytest.mark.parametrize(("define", "entry"), UNWRITABLE.values(), ids=UNWRITABLE)
def test_a_number_that_would_not_read_back_is_never_written(define, entry):
    statement = {"define": define, "constants": {"c": entry}, "given": {"x": "vector"}}
    result = verify_tables(
        {"statement": statement | {"claim": {"small": "x < 2 and c < 2"}}, "instance": {"x": [1, entry]}}
    )
    certificate = json.loads(json.dumps(build_certificate(result)))
    replay = check_certificate(certificate)
    assert result.verdict == replay.verdict == "holds"
    assert are_equal(replay.verification.evaluator.variables, result.evaluator.variables) is True
    with pytest.raises(UndecidedError, match="no exact form"):
        format_case(result.case.statement, result.evaluator.variables)
    text = format_case(result.case.statement, result.evaluator.variables, instance=result.case.instance)
    assert are_equal(verify_tables(text).evaluator.variables, result.evaluator.variables) is True


def test_a_case_file_keeps_the_order_of_hypotheses():
    assume = {"nonzero": {"proved_by": "x != 0", "refuted_by": "x == 0"}, "large": "1/x > 1"}
    result = verify_tables({"statement": {"given": {"x": "real"}, "assume": assume}, "instance": {"x": 0}})
    assert (
        result.verdict
        == verify_tables(format_case(result.case.statement, result.evaluator.variables)).verdict
        == "vacuous"
    )


@pytest.mark.parametrize(
    ("proved_by", "refuted_by", "verdict"),
    [
        (UNDECIDED, "1/0 > 1", "undecided"),
        ("1/0 > 1", UNDECIDED, "undecided"),
        ("1/0 > 1", "10^10^10 > 1", "undecided"),
        ("1/0 > 1", "False", "undefined"),
        ("1/0 > 1", "True", "refuted"),
    ],
)
def test_undecided_existential_side_takes_precedence_over_undefined(proved_by, refuted_by, verdict):
    claim = {"exists": {"proved_by": proved_by, "refuted_by": refuted_by}}
    assert verify_tables({"statement": {"claim": claim}}).verdict == verdict


def test_irrational_expression_with_an_integer_value_is_a_valid_exponent():
    exponent = "2^100 + sum(log(k) for k in range(1, 70)) - log(factorial(69))"
    assert evaluate_expression(f"matrix_power([[1, 1], [0, 1]], {exponent})") == ((1, 2**100), (0, 1))


@pytest.mark.parametrize(
    ("given", "instance", "message"),
    [
        ({"x": "real", "n": "nat"}, {"x": "factorial(n)", "n": -1}, "cannot be negative"),
        ({"x": "real", "n": "int"}, {"x": "len(range(n))", "n": "inf"}, "its type is finite"),
        ({"n": "nat", "x": "vector(n - 1)"}, {"n": 0, "x": {"0": 1}}, "is undefined here"),
        (
            {"n": "nat", "x": "[vector(1) for i in range(1/n)]"},
            {"n": 0, "x": [{"0": 1}]},
            "is undefined here",
        ),
    ],
)
def test_a_value_outside_its_type_is_bad_input_even_while_the_instance_is_read(given, instance, message):
    with pytest.raises(InputError, match=message):
        verify_tables({"statement": {"given": given}, "instance": instance})


def test_a_set_takes_no_arithmetic():
    with pytest.raises(InputError, match="no arithmetic"):
        evaluate_expression("2 in {1, 2} + 1")
