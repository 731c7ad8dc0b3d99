"""`search` and `audit`, as commands."""

import json

import pytest

from tests.support.statements import run_command

LEMMA = """
[statement.given]
x = "real"
y = "real"
[statement.assume]
"low/../x" = "x >= 0"
high = "x <= y"
[statement.claim]
squares = "x^2 <= y^2"
"""
QUICK = ("--tries", 200, "--workers", 1)


@pytest.fixture
def lemma(tmp_path):
    (tmp_path / "lemma.toml").write_text(LEMMA)
    return tmp_path / "lemma.toml"


def test_the_written_counterexample_verifies(capsys, lemma, tmp_path):
    case_path, html_path = tmp_path / "found.toml", tmp_path / "found.html"
    status, text, _ = run_command(
        capsys, "search", lemma, "--drop", "high", "--out", case_path, "--html", html_path, *QUICK
    )
    assert status == 1
    assert "without high: refuted" in text
    assert "  x = 1\n  y = 0\n" in text
    assert "# squares fails" in case_path.read_text()
    assert "The counterexample" in html_path.read_text()
    assert run_command(capsys, "verify", case_path)[0] == 0


def test_nothing_is_written_for_a_true_statement(capsys, lemma, tmp_path):
    status, text, _ = run_command(capsys, "search", lemma, "--out", tmp_path / "found.toml", *QUICK)
    assert status == 0
    assert "Tried 200 instances" in text
    assert "Least slack seen" in text
    assert not (tmp_path / "found.toml").exists()


def test_json_has_verdict_instance_and_counts(capsys, lemma):
    data = json.loads(run_command(capsys, "search", lemma, "--drop", "high", "--json", *QUICK)[1])
    assert (data["verdict"], data["instance"]) == ("refuted", {"x": "1", "y": "0"})
    assert 0 < data["valid"] <= data["tried"]


def test_audit_accepts_a_directory_and_writes_cases_that_verify(capsys, lemma, tmp_path):
    out = tmp_path / "audited"
    status, text, _ = run_command(capsys, "audit", tmp_path, "--out", out, "--json", *QUICK)
    assert status == 0
    assert json.loads(text)["hypotheses"] == {"low/../x": "needed", "high": "needed"}
    names = ["example", "tightest_squares", "without_high", "without_low____x"]
    assert sorted(file.name for file in out.iterdir()) == [f"lemma_{name}.toml" for name in names]
    assert run_command(capsys, "verify", out)[0] == 0
    assert "high: needed" in run_command(capsys, "audit", lemma, *QUICK)[1]


def test_audit_accepts_a_system(capsys):
    _, text, _ = run_command(capsys, "audit", "agrawal_jia", "--json", "--tries", 3, "--workers", 1)
    assert "agrawal_jia.lemma_5_6" in [json.loads(line)["statement"] for line in text.splitlines()]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--drop", "hihg"), "did you mean 'high'"),
        (("--largest", 1, "--no-degenerate"), "degenerate"),
        (("--out", "no/such/directory/x.toml"), "does not exist"),
    ],
)
def test_invalid_option_is_refused(capsys, lemma, options, message):
    status, _, errors = run_command(capsys, "search", lemma, *options)
    assert status == 2
    assert message in errors
