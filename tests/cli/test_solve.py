import json

import pytest

from exactcheck.cli import main
from tests.formats.test_drn import TEXT

PRISM = """
mdp
const int N;
const double p;
module walk
  x : [0..N] init 0;
  [run] x < N -> p : (x' = x + 1) + (1 - p) : (x' = 0);
  [crawl] x < N -> 2/3 : (x' = x) + 1/3 : (x' = x + 1);
endmodule
label "done" = x = N;
label "never" = x > N;
rewards "time" true : 1; [run] true : 2; endrewards
rewards "other" x = 1 : 0.5; endrewards
"""
JANI = {
    "jani-version": 1,
    "name": "coin",
    "type": "dtmc",
    "variables": [{"name": "heads", "type": "bool", "initial-value": False}],
    "automata": [
        {
            "name": "toss",
            "locations": [{"name": "l"}],
            "initial-locations": ["l"],
            "edges": [
                {
                    "location": "l",
                    "destinations": [
                        {
                            "location": "l",
                            "probability": {"exp": 0.3},
                            "assignments": [{"ref": "heads", "value": True}],
                        },
                        {"location": "l", "probability": {"exp": 0.7}},
                    ],
                }
            ],
        }
    ],
    "system": {"elements": [{"automaton": "toss"}]},
}
CASE = """
[statement.given]
M = "mdp"
gamma = "real in (0, 1)"
[statement.let]
value = "1 / (1 - gamma)"
[instance]
gamma = 0.5
M = {P = [[[0, 1], [1, 0]], [[0, 1]]], r = [[0, 1], [3]]}
[labels]
end = [1]
"""


@pytest.fixture
def solve(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for name, text in {"m.drn": TEXT, "m.toml": CASE, "m.prism": PRISM, "m.jani": json.dumps(JANI)}.items():
        (tmp_path / name).write_text(text)

    def solve(*arguments, status=0):
        assert main(["solve", *arguments, "--json"]) == status
        return json.loads(capfd.readouterr().out)

    return solve


def test_drn_with_policy_and_certificate(solve, tmp_path):
    answer = solve("m.drn", 'R{"time"}min=? [F "goal"]', "--policy", "--certificate", "c.json")
    assert (answer["value"], answer["policy"][0], answer["states"]) == ("3/2", 1, [0])
    assert answer["seconds"].keys() == {"load", "solve"}
    assert main(["check", "c.json"]) == 0
    forged = (tmp_path / "c.json").read_text().replace('"value": "3/2"', '"value": "1"')
    (tmp_path / "c.json").write_text(forged)
    assert main(["check", "c.json"]) == 1


def test_an_expression_uses_the_names_of_the_case(solve):
    assert solve("m.toml", "optimal_value(M, gamma)[0] / value")["value"] == "3/2"
    assert solve("m.toml", "optimal_value(M, gamma)", "--constants", "gamma=1/4", "--policy")["policy"] == [
        1,
        0,
    ]
    assert solve("m.toml", 'total_reward(M, end, "max")')["value"] == ["inf", "0"]
    assert solve("m.toml", 'Tmin=? [F "end"]')["value"] == "1"


def test_plain_output_has_every_digit(solve, capfd):
    assert main(["solve", "m.toml", "1 / 3**500"]) == 0
    assert capfd.readouterr().out.startswith(f"1/{3**500} ≈ 2.75")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["m.drn", 'Rmin=? [F "goal"]'], "name one of"),
        (["m.drn", 'Pmin=? [F "goal"]', "--state", "3"], "no state 3"),
        (["m.drn", 'Pmin=? [F<=2 "goal"]', "--policy"], "depends on the time"),
        (["m.drn", "diameter(M)", "--certificate", "m.drn"], "is an input"),
        (["m.toml", "diameter(M)", "--policy"], "exactly one optimal quantity"),
        (["m.drn", 'Pmin=? [F "goal"]', "--reward", "tiem"], "did you mean 'time'"),
        (["m.toml", "gamma", "--constants", "gamma=0.1,gamma=0.2"], "both '0.1' and '0.2'"),
        (["m.toml", "gamma", "--constants", "gama=0.1"], "did you mean 'gamma'"),
        (["m.toml", "p", "--free", "p=real", "--free", "p=real in (0, 1)"], "--free gives p both"),
        (["m.toml", "gamma", "--free", "gamma=real in (0, 1)", "--constants", "gamma=0.1"], "both free and"),
        (["m.toml", "p", "--free", "p=real", "--state", "1"], "no initial state"),
        (["m.toml", "p", "--free", "p=real", "--reward", "time"], "no reward model 'time'"),
        (["m.jani", "T=? [F heads]", "--free", "p=real"], "only a TOML model can have free entries"),
        (["m.toml", "[optimal_value(M, gamma) for gamma in [0.1]]", "--policy"], "gamma is a loop variable"),
        (["m.jani", "filter(forall, heads)"], "filters are not supported"),
        (["missing.prism", "T=? [F x]"], "cannot read missing.prism"),
        (["missing.drn", "diameter(M)"], "cannot read"),
        (["m.txt", "diameter(M)"], "ends in .toml"),
    ],
)
def test_bad_input_is_reported(solve, arguments, message):
    assert message in solve(*arguments, status=2)["error"]


def test_an_undefined_quantity_leaves_no_certificate(solve, tmp_path):
    answer = solve("m.toml", "optimal_value(M, 1)", "--certificate", "c.json", status=1)
    assert answer["verdict"] == "undefined" and not (tmp_path / "c.json").exists()


def test_prism_and_jani(solve):
    constants = ("--constants", "N=2,p=0.9")
    assert solve("m.prism", 'R{"time"}min=? [F "done"]', *constants)["value"] == "6"
    assert solve("m.prism", "Tmin=? [F x = N]", *constants)["value"] == "190/81"
    assert solve("m.prism", 'Pmax=? [x < 2 & !"never" U<=2 "done"]', *constants)["value"] == "81/100"
    assert (
        solve("m.prism", 'total_reward(M, done, "max")[0]', "--reward", "other", *constants)["value"] == "3/2"
    )
    assert solve("m.jani", "T=? [F heads]")["value"] == "10/3"
    assert "--constants N=...,p=..." in solve("m.prism", 'Pmax=? [F "done"]', status=2)["error"]
    assert "the name y is not defined" in solve("m.prism", "Pmax=? [F y = 1]", *constants, status=2)["error"]


def test_latex_applies_to_a_plain_value(solve, capfd):
    arguments = ["m.drn", 'R{"time"}min=? [F "goal"]', "--latex"]
    assert solve(*arguments)["latex"] == r"\frac{3}{2}"
    assert main(["solve", *arguments]) == 0
    assert capfd.readouterr().out == "\\frac{3}{2}\n"


def test_a_comment_in_the_query_does_not_hide_the_policy(solve):
    query = "optimal_value(M, g)[1]  # the sink"
    pieces = solve("m.toml", query, "--free", "g=real in (1/2, 1)", "--policy")["pieces"]
    assert [piece["value"] for piece in pieces] == [{"value": "3/(1 - g)", "policy": ["0", "0"]}]


def test_free_variables_give_formulas(solve, tmp_path):
    (tmp_path / "open.toml").write_text(CASE.replace("gamma = 0.5", ""))
    pieces = solve("open.toml", "optimal_value(M, gamma)[0]")["pieces"]
    assert [piece["value"] for piece in pieces] == ["1/(1 - gamma)", "3*gamma/(1 - gamma)"]
    assert "use prove" in solve("open.toml", "gamma", "--certificate", "c.json", status=2)["error"]
    (tmp_path / "coin.toml").write_text('P = [[["1 - p", "p"]], [[0, 1]]]\nr = [[2], [0]]\nlabels.end = [1]')
    for query in ('R=? [F "end"]', 'total_reward(M, end, "min")[0]'):
        (piece,) = solve("coin.toml", query, "--free", "p=real in (0, 1]")["pieces"]
        assert piece["value"] == "2/p"
