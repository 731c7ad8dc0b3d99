"""PRISM's value for each construct, and errors that give the file, the line and the expression."""

from fractions import Fraction
from random import Random

import pytest

import exactcheck as ec
from exactcheck.formats.prism import choices, exploration

COUNTER = """dtmc
const int K = 3;
const double half = 1/2;
module main
  x : [0..2] init 0;
  b : bool init true;
  [] x<2 -> 1/2 : (x'=x+1) & (b'=(x=0)) + 1/2 : true;
  [] x=2 -> true;
endmodule
label "running" = x<2;
rewards "first" true : 1; endrewards
rewards true : 10; endrewards
"""


@pytest.fixture
def solve(tmp_path):
    def solve(text, query, **options):
        (path := tmp_path / "m.prism").write_bytes(text.encode() if isinstance(text, str) else text)
        return ec.solve(path, query, **options).value

    return solve


def format_model(commands, variables="x : [-9..9] init 3;", rest=""):
    """`commands` start on line 4."""
    return f"dtmc\nmodule m\n{variables}\n{commands}\nendmodule\n{rest}"


@pytest.mark.parametrize(
    "condition",
    [
        *("x*0.1 <= 0.3", "x*0.1 = 0.3", "floor((x+97)*0.29) = 29", "mod(pow(x,35),2) = 1", "x/2 = 1.5"),
        *("pow(x,50) = 717897987691852588770249", "1e-400*x > 0", ".5*x = 15E-1", "pow(x/6,-2) = 4"),
        *("mod(-2*x,3) = 0", "mod(-x-4,3) = 2", "2*x%2 = 2", "round(x/2) = 2", "round(-x/2) = -1"),
        *("ceil(-x/2) = -1", "func(max,1,x,2) = 3", "min(x,2.5,4) = 2.5", "x-2-1 = 0", "12/x/2 = 2"),
        *("-x^2 = 9", "2^x^2 = 512", "x=0 => true => false", "!((x=0 => true) => false)", "x=3 <=> x>0"),
        *("!x=1", "!(!x=3 & false)", "!(false = !true & false)", "x=3 | false & false", "x<-1 = false"),
        *("x=1 ? false : x=3 ? true : false", "exactlyOneOf(x=3, x=4)", "!atMostOneOf(x>0, x>1)"),
        *("log(x+5,4) = 3/2", "floor(log(x,2)) = 1", "pow(x+1,0.5) = 2", "pow(x,0.5) > 1.7320508075688772"),
        *("x=3 | 1/(x-3)>0", "x!=3 => 1/(x-3)>0", "(x=3 ? 1 : 1/0) = 1", "!(x!=3 & 1/(x-3)>0)"),
    ],
)
def test_condition_holds_in_guard_label_and_query(solve, condition):
    variables = "x : [-9..9] init 3; done : bool;"
    text = format_model(f"[] {condition} -> (done'=true);", variables, f'label "holds" = {condition};')
    for query in ("P=? [F done]", 'P=? [F<=0 "holds"]', f"P=? [F<=0 ({condition})]"):
        assert solve(text, query) == 1
    assert solve(text.replace(f"[] {condition}", f"[] !({condition})"), "P=? [F done]") == 0


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("P=? [G<=3 x<2]", {}, Fraction(1, 2)),
        ("P=? [F !b]", {}, 1),
        ("P=? [F<=K x=2]", {}, Fraction(1, 2)),
        ("P=? [F<=K-1 x=2]", {}, Fraction(1, 4)),
        ("P=? [F<=(2*(K-2)) (x=2)]", {}, Fraction(1, 4)),
        ("P=? [b U<max(K,1) x=2]", {}, Fraction(1, 4)),
        ("P>=half [F<=K x=2]", {}, True),
        ("P>half [F<=K x=2]", {}, False),
        ("P=? [X (x=1 <=> x>=0)]", {}, Fraction(1, 2)),
        ('P=? [X "running" => x=1]', {}, Fraction(1, 2)),
        ('P=? [X "init"]', {}, Fraction(1, 2)),
        ('P=? [F "deadlock"]', {}, 0),
        ("T=? [F x=2]", {"state": 1}, 2),
        ("R=? [F x=2]", {}, 4),
        ("R=? [F x=2]", {"reward": ""}, 40),
        ("R=? [F x=1]", {"reward": "first"}, 2),
        ("R=? [C<=K+1]", {}, 4),
        ("R=? [Cdiscount=half]", {}, 2),
        ("S=? [!b]", {}, 1),
    ],
)
def test_queries_use_variables_and_constants(solve, query, options, expected):
    assert solve(COUNTER, query, **options) == expected


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        (
            format_model("[] x=3 -> (x'=4);", rest="rewards true : 1; [] true : 7; endrewards"),
            "R=? [C<=5]",
            12,
        ),
        (format_model("[] x=3 -> (x'=4);"), 'T=? [F "deadlock"]', 1),
        (format_model("[] x<7 -> (x'=x+1);", rest="rewards true : mod(x,3); endrewards"), "R=? [F x=7]", 3),
        (
            format_model(
                "[] x<16 -> (x'=2*x);", "x : [1..16] init 2;", "rewards true : log(x,2); endrewards"
            ),
            "R=? [F x=16]",
            6,
        ),
        (format_model("[] x<4 -> (x'=x+1);", rest="rewards true : 1/(4-x); endrewards"), "R=? [F x=4]", 1),
        (format_model("[] true -> 0 : (x'=99) + 1 : (x'=0);"), "P=? [X x=0]", 1),
        (format_model("[] 1/(x-3)>0 & x=0 -> (x'=1);"), "P=? [X x=3]", 1),
        (format_model("[] true -> (x'=x*x*x);", "x : int init 3;"), "T=? [F x>10^30]", 4),
        (
            format_model("[] true -> (x'=y) & (y'=x);", "x : [1..2]; y : [1..2] init 2;"),
            "P=? [X x=2 & y=1]",
            1,
        ),
        (
            format_model("[] x>0 -> (x'=x-1);", "x : [0..9];", "init x>6 & x!=8 endinit"),
            "T=? [F x=0]",
            [7, 9],
        ),
        (format_model("[] x>0 -> (x'=x-1);", "x : [0..10^15];", "init x=4 endinit"), "T=? [F x=0]", 4),
        (
            format_model(
                "[] s=0 -> 1/3 : (s'=1) & (b'=true) + 2/3 : (s'=2);",
                "s : [0..2]; b : bool;",
                'label "b" = s=2;',
            ),
            'P=? [F (b & !"b")]',
            Fraction(1, 3),
        ),
        ("\ufeff" + COUNTER.replace("\n", "\r\n"), "P=? [X x=1]", Fraction(1, 2)),
        (b"// caf\xe9\n" + COUNTER.encode(), "P=? [X x=1]", Fraction(1, 2)),
        (format_model(f"[] {' | '.join(f'x={i}' for i in range(3000))} -> (x'=0);"), "P=? [X x=0]", 1),
        (
            format_model(
                "[] f60>0 -> (x'=0);",
                rest="formula f0 = x;" + "".join(f"formula f{i + 1} = f{i}+f{i};" for i in range(60)),
            ),
            "P=? [X x=0]",
            1,
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_model_constructs(solve, text, query, expected):
    assert solve(text, query) == expected


def test_renaming_applies_inside_formulas_and_to_constants_and_actions(solve):
    text = """mdp const p = 1; const q = 2; global g : [0..9];
    formula ready = x < p;
    module a x : [0..2]; [go] ready -> (x'=x+1); [] !ready & g=0 -> (g'=min(p,5)); endmodule
    module b = a [x=y, p=q, go=run, min=max] endmodule"""
    assert solve(text, "Tmin=? [F x=1 & y=2 & g=5]") == 4


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("a || b || c", 1),
        ("(a ||| b) || c", Fraction(1, 2)),
        ("a ||| b ||| c", Fraction(1, 3)),
        ("a / {go} || b || c", Fraction(1, 2)),
        ("a |[go]| b {go <- other} || c", 0),
        ("a |[other]| b |[go]| c", Fraction(1, 2)),
    ],
)
def test_system_composition(solve, system, expected):
    text = f"""dtmc module a x : bool; [go] true -> (x'=true); endmodule
    module b = a [x=y] endmodule module c = a [x=z] endmodule system {system} endsystem"""
    assert solve(text, "P=? [X x]") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_model("[] true -> (x'=x+1);"), r":4: x \+ 1 at x=9 gives x the value 10, outside \[-9..9\]"),
        (format_model("[] true -> (x'=x/2);"), ":4: x / 2 at x=3 gives x the value 3/2"),
        (
            format_model("[] true -> 1/(x-3) : true;"),
            r":4: 1 / \(x - 3\) at x=3 is undefined: division by zero",
        ),
        (format_model("[] x=3 & 1/(x-3)>0 -> true;"), ":4: .*division by zero"),
        (format_model("[] mod(x,x-3)=0 -> true;"), r":4: mod\(x, \(x - 3\)\) at x=3 is undefined"),
        (format_model("[] log(x-3,2)>0 -> true;"), ":4: log.* is undefined"),
        (format_model("[] true -> pow(x,-0.5) : true;"), ":4: pow.* is not known to be rational"),
        (
            format_model("[] true -> x/9 : true + 0.666 : true;"),
            ":4: the probabilities at x=3 sum to 1499/1500",
        ),
        (format_model("[] true -> x : true + 1-x : true;"), ":4: 1 - x at x=3 is -2, a negative probability"),
        (format_model("[] true -> (x'=1) & (x'=2);"), ":4: x is assigned twice"),
        (
            format_model("[] true -> (y'=1);", rest="module n y : [0..1]; endmodule"),
            ":4: y is neither a variable of this",
        ),
        (format_model("[] x -> true;"), ":4: x has type number; expected bool"),
        (format_model("[] x = true -> true;"), ":4: true has type bool; expected number"),
        (format_model("[] xx=1 -> true;"), ":4: the name xx is not defined; did you mean 'x'"),
        (
            format_model("[] flor(x)=1 -> true;"),
            ":4: the function 'flor' is not supported; did you mean 'floor'",
        ),
        (format_model("[] pow(x)=1 -> true;"), r":4: pow\(x\) must have 2 operand"),
        (format_model("[] x=1 -> true"), ":5: unexpected 'endmodule' at column 1; is a ';' missing"),
        (format_model("[] x≤1 -> true;"), ":4: unexpected character '≤'"),
        (format_model("[] f -> true;", rest="formula f = !f;"), ":6: the definition of f is cyclic"),
        (format_model("[] x=c -> true;", rest="const int c = 7/2;"), ":6: c is 7/2, outside int"),
        (format_model("[] x=c -> true;", rest="const c = x;"), ":6: x depends on a variable"),
        (format_model("", rest="const x = 1;"), ":3: x is defined twice"),
        (format_model("", "x : [2..1];"), r":3: x has the range \[2..1\]"),
        (format_model("", "x : [0..1] init 2;"), ":3: 2 gives x the value 2"),
        (format_model("", rest="init true endinit"), ":3: x has an initial value, but"),
        (
            format_model("", "x : int;", "init x>0 endinit"),
            ": there are over .* candidate initial states; give x",
        ),
        (format_model("", "x : [0..1];", "init x=2 endinit"), ": no state satisfies the initial condition"),
        (format_model("", rest="module n = k [x=y] endmodule"), ":6: no module k"),
        (format_model("", rest="system m || m endsystem"), ":6: the module m is unknown or occurs twice"),
        (format_model("", rest='label "deadlock" = true;'), ':6: the label "deadlock" is built in'),
        (format_model("", rest="rewards [typo] true : 1; endrewards"), ":6: no command has the action typo"),
        (format_model("[] " + "!" * 20_000 + "true -> true;"), ": an expression is nested too deeply"),
        ("ctmc\nmodule m endmodule", ":1: CTMC models are not supported"),
        ("dtmc\nmodule m", ":2: unexpected end of input"),
        ("", ": the file has no module"),
    ],
    ids=lambda value: value[-30:],
)
def test_errors_give_the_file_line_and_expression(solve, text, message):
    with pytest.raises(ec.InputError, match=r"m\.prism" + message):
        solve(text, "R=? [C<=20]")


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({}, "add --constants N=...,on=..."),
        ({"N": 1, "on": True, "M": 2}, "no undefined constant 'M'"),
        ({"N": "1/2", "on": True}, "N is 1/2, outside int"),
        ({"N": 1, "on": 1}, "1 has type number; expected bool"),
    ],
)
def test_constants_are_validated(solve, constants, message):
    text = format_model("[] on -> (x'=N);", rest="const N; const bool on;")
    assert solve(text, "P=? [X x=-2]", constants={"N": -2, "on": True}) == 1
    with pytest.raises(ec.InputError, match=message):
        solve(text, "P=? [X x=1]", constants=constants)


@pytest.mark.parametrize("guard", ["pow(x,10^12) > 0", "f40 > 0"])
def test_a_huge_number_is_undecided(solve, guard):
    squares = "formula f0 = x;" + "".join(f"formula f{i + 1} = f{i}*f{i};" for i in range(40))
    with pytest.raises(ec.UndecidedError, match=r"m\.prism:\d: .* too large"):
        solve(format_model(f"[] {guard} -> true;", rest=squares), "P=? [X x=1]")


def test_size_limits(solve, monkeypatch):
    monkeypatch.setattr(exploration, "MAX_STATES", 100)
    with pytest.raises(ec.InputError, match="over 100 states"):
        solve(format_model("[] true -> (x'=x+1);", "x : int;"), "P=? [F x<0]")
    monkeypatch.setattr(choices, "MAX_BRANCHING", 100)
    copies = "".join(f"module m{i} = m [x=x{i}] endmodule " for i in range(40))
    for commands, message in [
        ("[a] true -> true;" * 2, "choices"),
        ("[a] true -> .5:(x'=0) + .5:true;", "successors"),
    ]:
        with pytest.raises(ec.InputError, match=f"over 100 {message}"):
            solve(format_model(commands, rest=copies), "P=? [F x<0]")


def test_mutated_files_give_a_value_or_an_error_message(solve):
    rng, answered = Random(0), 0
    for _ in range(300):
        text = list(COUNTER)
        index = rng.randrange(len(text))
        text[index : index + rng.randint(0, 3)] = rng.choices(
            "xbK01/^-+*=<>!&|?:;()[]'\" .", k=rng.randint(0, 2)
        )
        try:
            solve("".join(text), "R=? [F x=2]")
            answered += 1
        except ec.ExactcheckError:
            pass
    assert 10 < answered < 200
