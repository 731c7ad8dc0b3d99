import itertools

import pytest

from exactcheck import catalogue
from exactcheck.formats.cases import read_case
from exactcheck.language.functions import Function
from exactcheck.numbers import UNKNOWN
from tests.support.statements import verify_tables

TRUE, FALSE, UNDEFINED, UNDECIDED = "1 < 2", "2 < 1", "1/0 < 1", "unknown()"
VOCABULARY = catalogue.get_registry().with_overrides([Function("unknown() -> bool", lambda: UNKNOWN)])


def get_verdict(hypotheses=(), claims=(), **tables):
    numbered = [{f"n{i}": text for i, text in enumerate(texts)} for texts in (hypotheses, claims)]
    statement = {"assume": numbered[0], "claim": numbered[1], **tables}
    return verify_tables(read_case({"statement": statement}, vocabulary=VOCABULARY)).verdict


@pytest.mark.parametrize(
    ("hypotheses", "claims", "expected"),
    [
        ([TRUE], [TRUE], "holds"),
        ([], [], "holds"),
        ([FALSE, UNDEFINED], [FALSE], "vacuous"),
        ([UNDEFINED, FALSE], [FALSE], "undefined"),
        ([UNDECIDED, FALSE], [FALSE], "vacuous"),
        ([UNDECIDED, UNDEFINED], [FALSE], "undecided"),
        ([UNDECIDED, TRUE], [FALSE], "undecided"),
        ([UNDECIDED], [TRUE], "undecided"),
        ([], [UNDEFINED, UNDECIDED, FALSE], "refuted"),
        ([], [UNDECIDED, UNDEFINED], "undefined"),
        ([], [TRUE, UNDECIDED], "undecided"),
    ],
)
def test_the_order_of_verdicts(hypotheses, claims, expected):
    assert get_verdict(hypotheses, claims) == expected


FORMS = [
    "{} and {} and {}",
    "{} or {} or {}",
    "({} or {}) and {}",
    "not ({} and {}) or {}",
    "implies({}, iff({}, {}))",
    "all({} if k == 0 else {} if k == 1 else {} for k in range(3))",
    "any({} for k in range(2) if {}) or {}",
    "({}) + ({}) >= ({})",
]


@pytest.mark.parametrize("form", FORMS)
def test_verdict_is_independent_of_undecided_subformulas(form):
    for parts in itertools.product((TRUE, FALSE, UNDEFINED, UNDECIDED), repeat=3):
        if UNDECIDED in parts and (result := get_verdict(claims=[form.format(*parts)])) != "undecided":
            for resolved in itertools.product(*((TRUE, FALSE) if x == UNDECIDED else (x,) for x in parts)):
                assert get_verdict(claims=[form.format(*resolved)]) == result, (parts, resolved)


def test_later_operand_decides_after_an_undecided_one():
    assert get_verdict(claims=[f"{UNDECIDED} and {FALSE}"]) == "refuted"
    assert get_verdict(claims=[f"{UNDECIDED} or {TRUE}"]) == "holds"


@pytest.mark.parametrize(
    ("proved_by", "refuted_by", "expected"),
    [(TRUE, FALSE, "holds"), (FALSE, TRUE, "refuted"), (FALSE, FALSE, "undecided"), (TRUE, TRUE, "undefined"),
     (UNDEFINED, TRUE, "refuted"), (UNDEFINED, FALSE, "undefined"), (UNDECIDED, FALSE, "undecided")],
)  # fmt: skip
def test_verdicts_of_an_existential_claim(proved_by, refuted_by, expected):
    assert get_verdict(claims=[{"proved_by": proved_by, "refuted_by": refuted_by}]) == expected


@pytest.mark.parametrize(
    ("quantity", "pin", "status"),
    [
        ("1/3", "1/3", "matches"),
        ("1/3", "0.333", "differs"),
        ("sqrt(2)", {"lo": "1.41", "hi": "1.42"}, "matches"),
        ("sqrt(2)", {"lo": "1.42", "hi": "1.43"}, "differs"),
        ("sqrt(8)", "2*sqrt(2)", "matches"),
        ("[1, inf]", [1, "inf"], "matches"),
        ("[1, 2]", [1], "differs"),
        ("1 < 2", False, "differs"),
        ("{a: 1}", {"a": 2}, "differs"),
        ("1/0", 0, "differs"),
        ("1/0", "undefined", "matches"),
        ("0", "undefined", "differs"),
        ("10**10**10", 1, "undecided"),
    ],
)
def test_pins_are_checked_whatever_the_verdict(quantity, pin, status):
    statement = {"let": {"x": quantity}, "assume": {"never": FALSE}}
    result = verify_tables({"statement": statement, "expect": "vacuous", "values": {"x": pin}})
    assert result.pins["x"].status == status
    assert result.agreement == {"matches": "yes", "differs": "no", "undecided": "undecided"}[status]


def test_trace_counts_only_the_failures_that_matter():
    claim = "any(k == 3 for k in range(9)) and any(k < 0 for k in range(9))"
    trace = verify_tables({"statement": {"claim": {"c": claim}}}).judgement.claims["c"].trace
    assert trace.failure_count == 9
    assert [record.text for record in trace.failures] == ["k < 0"] * 6
