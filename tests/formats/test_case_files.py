import pickle

import pytest
from flint import fmpq

from exactcheck.errors import InputError
from exactcheck.formats.cases import load_case
from exactcheck.formats.writing import format_case, format_toml_lines
from exactcheck.numbers import INF
from tests.support.statements import CASES, verify_tables

MODEL = '{P = [[["1/2", "1/2"], [1, 0]], [[0, 1]]], r = [[0, 1], [2]]}'


def read_value(declared, written):
    text = f"[statement.given]\nM = 'mdp'\nx = '''{declared}'''\n[instance]\nM = {MODEL}\nx = {written}"
    return verify_tables(text).evaluator.variables["x"]


@pytest.mark.parametrize(
    ("declared", "written", "value"),
    [
        ("real", "0.1", fmpq(1, 10)),
        ("real", '"1 / 3"', fmpq(1, 3)),
        ("real", '"−½"', fmpq(-1, 2)),
        ("real", "1e-12", fmpq(1, 10**12)),
        ("real", '"2^-3"', fmpq(1, 8)),
        ("real", "1" + "0" * 9999, 10**9999),
        ("real in [0, inf]", '"∞"', INF),
        ("real in [0, inf]", "inf", INF),
        ("nat in [1, 5]", "2.0", 2),
        ("vector(3)", '{2 = "1/2"}', (0, 0, fmpq(1, 2))),
        ("vector(3)", '"[i^2 for i in range(3)]"', (0, 1, 4)),
        ("subset(3)", "[2, 0]", (0, 2)),
        ("policy(M)", "[1, 0]", (1, 0)),
        ("stochastic_policy(M)", "[1, 0]", ((0, 1), (1,))),
        ("table(M) in [0, 1]", "[[0, 1], [1]]", ((0, 1), (1,))),
        ("transitions(M)", "[[{1 = 1}, [1, 0]], [[0, 1]]]", (((0, 1), (1, 0)), ((0, 1),))),
        ("record(n: nat, v: vector(n))", "{n = 1, v = [5]}", {"n": 1, "v": (5,)}),
        ("[vector(i) for i in range(2)]", "[[], [1]]", ((), (1,))),
        ('one_of("min", "max")', '"max"', "max"),
        ("pd_matrix(2)", "[[2, 1], [1, 2]]", ((2, 1), (1, 2))),
        ("vector where sum(x) == 3", "[1, 2]", (1, 2)),
    ],
    ids=lambda part: "" if isinstance(part, int) else str(part)[:20],
)
def test_values_are_read_exactly(declared, written, value):
    assert read_value(declared, written) == value


@pytest.mark.parametrize(
    ("declared", "written", "message"),
    [
        ("real", "1/3", 'in quotes, as in "1/3"'),
        ("real", "0,5", "point, not a comma"),
        ("real", '"0,5"', "comma is ambiguous"),
        ("real", ".5", "digit on each side"),
        ("real", "“1/2”", "straight quotes"),
        ("real", "nan", "unknown name"),
        ("real", "true", "must be a number"),
        ("real", "2020-01-01", "must be a number"),
        ("real", "inf", "closed at inf"),
        ("real", '"x + 1"', "depends on itself"),
        ("real", '"sqrt(-1)"', "sqrt(-1)"),
        ("real in (0, 1]", "0", "x is 0, outside (0, 1]"),
        ("nat", "-1", "cannot be negative"),
        ("int", "1.5", "must be an integer"),
        ("vector(2)", "[1]", "x has 1 entries, but its type asks for 2"),
        ("vector(2) in [0, 1]", "[1, 2]", "x[1] is 2, outside [0, 1]"),
        ("matrix", "[[1], [1, 2]]", "rows of one length"),
        ("distribution(3)", "[0.333, 0.333, 0.333]", 'write thirds as "1/3"'),
        ("distribution(2)", "[2, -1]", "non-negative"),
        ("subset(3)", "[1, 1]", "without repeats"),
        ("psd_matrix(2)", "[[1, 2], [2, 1]]", "semidefinite"),
        ("symmetric_matrix(2)", "[[1, 2], [3, 1]]", "symmetric"),
        ("policy(M)", "[2, 1]", "indices start at 0"),
        ("policy(M)", "[0]", "x has 1 entries"),
        ("state(M)", "2", "indices start at 0"),
        ("mdp(3)", MODEL, "x has 2 states"),
        ("mdp(2, 2)", MODEL, "state 1 of x has 1 actions"),
        ("mdp_like(M)", "{P = [[[1]]], r = [[0]]}", "same states and actions"),
        ("mdp_sequence", "[]", "one or more"),
        ("mdp", "{P = [[[1]]]}", "x.r is missing"),
        ("mdp", "{P = [[[1]]], R = [[0]]}", "did you mean 'r'"),
        ("mdp", "{P = [[1]], r = [[0]]}", "P[s][a][t]"),
        ("mdp", "{P = [[{1 = 1}]], r = [[0]]}", "the indices are 0 to 0"),
        ("mdp", "{P = [[{0 = 0, 00 = 1}]], r = [[0]]}", "twice"),
        ("mdp", "{P = [[[0, 1], [1, 0]]], r = [[0], [0]]}", "transposed"),
        ("mdp", "{P = [[[1, 1]], [[0, 0]]], r = [[0], [0]]}", "transposed"),
        ("mdp", '{P = [[[1]]], r = [["sqrt(2)"]]}', "rational"),
        ("vector where sum(x) == 3", "[1]", "must satisfy"),
        ("vecter(2)", "[1, 2]", "did you mean 'vector'"),
        ("vector(x)", "[1]", "a number is needed"),
        ("real in [0, x]", "1", "declared before"),
    ],
)
def test_a_value_outside_its_type_is_bad_input(declared, written, message):
    with pytest.raises(InputError) as failure:
        read_value(declared, written)
    assert message in str(failure.value)


def test_a_length_error_quotes_the_size_unless_a_shorthand_generated_it():
    given = {"n_states": "nat", "x": "vector(n_states)"}
    with pytest.raises(InputError, match=r"asks for 3 \(`n_states`\)$"):
        verify_tables({"statement": {"given": given}, "instance": {"n_states": 3, "x": [1]}})
    with pytest.raises(InputError, match=r"x\[0\] has 1 entries, but its type asks for 2$"):
        read_value("table(M)", "[[0], [0]]")


def test_an_empty_list_with_a_long_name_is_written():
    assert format_toml_lines({"x" * 100: []}) == [f"{'x' * 100} = []"]


def test_omitted_sizes_are_read_from_the_data():
    given = {"n": "nat in [1, 9]", "T": "nat", "S": "nat", "A": "matrix(T + 1, n)", "M": "mdp(S)"}
    data = {"A": [[1, 2, 3], [4, 5, 6]], "M": {"P": [[[1]]], "r": [[0]]}}
    variables = verify_tables({"statement": {"given": given}, "instance": data}).evaluator.variables
    assert [variables[name] for name in ("n", "T", "S")] == [3, 1, 1]
    with pytest.raises(InputError, match="n is 0, outside"):
        verify_tables({"statement": {"given": given}, "instance": data | {"A": [[]]}})
    with pytest.raises(InputError, match="n is missing"):
        verify_tables({"statement": {"given": {"n": "nat", "x": "vector(n // 2)"}}, "instance": {"x": [1]}})


def test_constants_have_defaults_that_an_instance_may_change():
    statement = {"constants": {"c": {"type": "real in (0, inf)", "default": 2}}, "claim": {"small": "c < 3"}}
    assert verify_tables({"statement": statement}).verdict == "holds"
    assert verify_tables({"statement": statement, "instance": {"c": 3}}).verdict == "refuted"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('statment = "x"', "did you mean 'statement'"),
        ("[statement.claims]\na = '1 < 2'", "did you mean 'claim'"),
        ("[claim]\na = '1 < 2'", "[statement.claim]"),
        ("expect = 'hold'\n[statement]", "did you mean 'holds'"),
        ("[statement]\nexpect = 'holds'", "top of the file"),
        ("[statement]\nsemantics = 'Lean'", "did you mean 'lean'"),
        ("drop = ['smal']\n[statement.assume]\nsmall = '1 < 2'", "did you mean 'small'"),
        ("[statement.let]\nvalue = '1'\n[values]\nvalu = 1", "did you mean 'value'"),
        ("[statement.given]\ngamma = 'real'\n[instance]\ngama = 1", "did you mean 'gamma'"),
        ("[statement.given]\nx = 'real'", "x is missing"),
        ("[statement.given]\nx = 'real'\n[statement.let]\nx = '1'", "already a variable"),
        ("[statement.claim]\na = '1 + 1'", "a condition is needed"),
        ("[statement.define]\nf(k) = 'k'", "head of a function in quotes"),
        ("statement = 'gordon.corollary_41'", "did you mean 'gordon.corollary_4_1'"),
        ("x = " + "[" * 10000 + "]" * 10000, "nested too deeply"),
        ("", "there is no statement"),
    ],
    ids=lambda text: text[:25],
)
def test_unknown_key_or_name_is_an_input_error(text, message):
    with pytest.raises(InputError) as failure:
        verify_tables(text)
    assert message in str(failure.value)


def test_variant_overrides_and_removes_entries_of_its_parent(tmp_path):
    (tmp_path / "parent.toml").write_text(
        "[statement]\ngiven.x = 'real'\nassume = {a = 'x > 0', b = 'x > 1', c = 'x > 2'}\nclaim.big = 'x > 2'"
    )
    (tmp_path / "child.toml").write_text(
        "[statement]\nextends = 'parent.toml'\nwithout.assume = ['c']\nassume.a = 'x < 5'\n[instance]\nx = 2"
    )
    case = load_case(tmp_path / "child.toml")
    assert case.statement.source.assume == {"a": "x < 5", "b": "x > 1"}
    assert verify_tables(case).verdict == "refuted"


@pytest.mark.parametrize("text", ["statement = 'self.toml'", "statement.extends = 'self.toml'"])
def test_a_statement_file_cannot_name_itself(tmp_path, text):
    (tmp_path / "self.toml").write_text(text)
    with pytest.raises(InputError, match="refers to itself"):
        load_case(tmp_path / "self.toml")


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    text = (CASES / "pitfalls" / "decimal_rows.toml").read_text()
    (tmp_path / "saved.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert verify_tables(load_case(tmp_path / "saved.toml")).values == verify_tables(text).values
    (tmp_path / "wide.toml").write_bytes(text.encode("utf-16"))
    with pytest.raises(InputError, match=r"wide\.toml.*save the file as UTF-8"):
        load_case(tmp_path / "wide.toml")


def test_written_case_round_trips():
    statement = {
        "title": 'a "title"\nwith \\ and \x7f',
        "given": {"γ": "real", "M": "mdp_sequence", "way": 'one_of("1", "2")', "r": "record(a: bool)"},
        "define": {"f(k)": "k"},
        "let": {"y": "γ + 1"},
    }
    data = {"γ": "sqrt(2)/2", "M": [{"P": [[[1]]], "r": [["1/3"]]}], "way": "1", "r": {"a": True}}
    first = verify_tables({"statement": statement, "instance": data})
    text = format_case(
        first.case.statement, first.evaluator.variables, pins=first.values, comments=["one\ntwo\x00"]
    )
    second = verify_tables(text)
    assert second.case.statement.source == first.case.statement.source
    assert second.evaluator.variables == first.evaluator.variables
    assert second.pins["y"].status == "matches"


def test_input_files_lists_statement_chains_and_model_files(tmp_path):
    (tmp_path / "shared").mkdir()
    given = "given = {M = 'mdp', N = 'list(record(m: mdp))', way = 'one_of(\"a.drn\")'}"
    (tmp_path / "shared/base.toml").write_text(f"[statement]\n{given}")
    (tmp_path / "shared/middle.toml").write_text("statement.extends = 'base.toml'")
    (tmp_path / "case.toml").write_text(
        "statement = 'shared/middle.toml'\n"
        "instance = {M = 'm.drn', N = [{m = {file = 'n.drn', reward = 'time'}}], way = 'a.drn'}"
    )
    expected = ["case.toml", "shared/base.toml", "shared/middle.toml", "m.drn", "n.drn"]
    assert load_case(tmp_path / "case.toml").input_files == [tmp_path / name for name in expected]


@pytest.mark.parametrize("file", ["gordon_fig4.toml", "pitfalls/decimal_rows.toml"])
def test_case_survives_pickling(file):
    case = load_case(CASES / file)
    expected = verify_tables(case)
    actual = verify_tables(pickle.loads(pickle.dumps(case)))
    assert (actual.case.statement.id, actual.case.drop) == (case.statement.id, case.drop)
    assert (actual.verdict, actual.values) == (expected.verdict, expected.values)
