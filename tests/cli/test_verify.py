import json

import pytest

from exactcheck import catalogue
from exactcheck.cli import COMMANDS, main
from tests.support.statements import CASES, run_command

FIGURE_4 = CASES / "gordon_fig4.toml"


@pytest.fixture
def write_case(tmp_path):
    def write(claim, header="", name="case"):
        file = tmp_path / f"{name}.toml"
        file.write_text(f"{header}\n[statement.claim]\nmain = '{claim}'\n", encoding="utf-8")
        return file

    return write


def test_figure_4_report_shows_verdict_and_counterexample(capsys):
    status, output, _ = run_command(capsys, "verify", FIGURE_4)
    assert status == 0
    assert "refuted, as expected" in output
    assert "self_weighted: dropped; here it fails" in output
    assert "y = 0" in output
    assert "by 1 a step" in output


@pytest.mark.parametrize(
    ("claim", "expected_text"),
    [
        ("all(k^2 <= 4 for k in range(5))", "at k = 3: k^2 <= 4 is false: 9 <= 4; slack -5"),
        (
            "all(k^2 <= 20 for k in range(5))",
            "tightest of 5 tests: at k = 4: k^2 <= 20 is true: 16 <= 20; slack 4",
        ),
        ("[1, 5] <= [2, 3]", "at entry [1]: 5 <= 3 is false; slack -2"),
        ("1/3 == 1/2", "1/3 == 1/2 is false; difference -1/6"),
        ("not 1 < 2", "1 < 2 is true"),
        ("all(1 / k > 0 for k in range(2))", "division by zero, in `1 / k` at k = 0"),
        ("all(implies(k > 5, k < 0) for k in range(2))", "nothing to test"),
        ("3^500 > 0", "(239 digits)"),
    ],
)
def test_report_gives_location_and_slack(capsys, write_case, claim, expected_text):
    assert expected_text in run_command(capsys, "verify", write_case(claim))[1]


@pytest.mark.parametrize(
    ("claim", "header", "status"),
    [("1 < 2", "", 0), ("2 < 1", "", 1), ("2 < 1", "expect = 'refuted'", 0), ("1 <", "", 2),
     ("10**10**10 > 0", "", 3), ("1/0 > 0", "", 1)],
)  # fmt: skip
def test_exit_statuses(capsys, write_case, claim, header, status):
    assert run_command(capsys, "verify", write_case(claim, header))[0] == status


def test_json_has_one_line_for_each_input(capsys, write_case):
    files = [
        write_case("1 <", name="a"),
        FIGURE_4,
        write_case("sqrt(2) < 1", "[statement.let]\nx = 'sqrt(2)'", "b"),
    ]
    status, output, errors = run_command(capsys, "verify", "--json", *files)
    bad, figure, irrational = map(json.loads, output.splitlines())
    assert status == 2
    assert "a.toml: statement: claim.main" in bad["error"]
    assert bad["error"] in errors
    assert (figure["verdict"], figure["values"]["growth"]) == ("refuted", ["0", "1"])
    assert figure["hypotheses"] == {"all_proper": "holds", "self_weighted": "dropped"}
    assert irrational["values"]["x"]["lo"] < "1.41421356237309504880" < irrational["values"]["x"]["hi"]


def test_directory_expands_to_its_cases(capsys, write_case, tmp_path):
    write_case("1 < 2", name="one")
    write_case("x < 2", "[statement.given]\nx = 'real'", "only_a_statement")
    (tmp_path / "two.toml").write_text("statement = 'only_a_statement.toml'\ninstance.x = 5")
    status, output, _ = run_command(capsys, "verify", tmp_path)
    assert (status, output.splitlines()[-1]) == (1, "1 of 2 cases are as expected")


def test_check_distinguishes_false_certificate_from_malformed_file(capsys, tmp_path):
    file = tmp_path / "fig4.json"
    run_command(capsys, "verify", FIGURE_4, "--certificate", file)
    status, output, _ = run_command(capsys, "check", file)
    assert (status, "self_weighted: dropped" in output) == (0, True)
    text = file.read_text()
    file.write_text(text.replace('"refuted"', '"holds"'))
    status, output, _ = run_command(capsys, "check", "--json", file)
    assert (status, json.loads(output)["verdict"]) == (1, "rejected")
    for malformed in (text[:-200], text.replace('"drop"', '"verdict": "holds", "drop"')):
        file.write_text(malformed)
        assert run_command(capsys, "check", file)[0] == 2


def test_control_characters_in_a_title_are_escaped(capsys, write_case):
    assert "\x1b" not in run_command(capsys, "verify", write_case("1 < 2", 'title = "\\u001b[2J"'))[1]


def test_list_and_show(capsys):
    entries = list(map(json.loads, run_command(capsys, "list", "--json")[1].splitlines()))
    assert [entry["id"] for entry in entries] == catalogue.list_ids()
    assert "D / (1 - delta)" in run_command(capsys, "show", "agrawal_jia.lemma_5_6")[1]


def test_a_shipped_case_can_be_printed(capsys):
    assert "gordon_fig4" in run_command(capsys, "case")[1].splitlines()
    assert run_command(capsys, "case", "gordon_fig4")[1] == FIGURE_4.read_text()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(capsys, name):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    assert f"exactcheck {name} " in capsys.readouterr().out.partition("example:")[2]
