"""`prove` and `check` report every variable as free or fixed, in text and in JSON."""

import json

import pytest

from tests.support.statements import ROOT, run_command

LONG_VECTOR = [*range(1000, 1059), 987654]
STATEMENT = """
[statement]
constants._c = {type = "real", default = "1/3"}
given.x = "real in [0, 1]"
given.y = "real"
given.z = "real"
given.n = "nat"
given.v = "vector(n)"
claim.bound = "x + _c <= y + z + max(v)"
[instance]
"""
FIXED = {"_c": "1/3", "y": "7919", "z": "x + 1", "n": "60", "v": list(map(str, LONG_VECTOR))}
FIXED_TEXT = f"  _c = 1/3\n  y = 7919\n  z = x + 1\n  n = 60\n  v = {LONG_VECTOR}\n"


@pytest.fixture
def case_path(tmp_path):
    path = tmp_path / "bound.toml"
    path.write_text(f'{STATEMENT}v = {LONG_VECTOR}\nz = "x + 1"\n')
    return path


def run_both_formats(capsys, *words):
    return run_command(capsys, *words)[1], json.loads(run_command(capsys, *words, "--json")[1])


def test_proof_and_its_replay_show_every_fixed_value(capsys, case_path):
    certificate = case_path.with_suffix(".json")
    for words in (
        ["prove", case_path, "--fix", "y=7919", "--certificate", certificate],
        ["check", certificate],
    ):
        text, data = run_both_formats(capsys, *words)
        assert f"For all\n  x: real in [0, 1]\n\nFixed\n{FIXED_TEXT}" in text
        assert (data["verdict"], data["free"], data["fixed"]) == ("proved", ["x"], FIXED)
        assert any(note.startswith("Constants: _c = 1/3.") for note in data["notes"])
    assert data["source"]["claim"] == {"bound": "x + _c <= y + z + max(v)"}


def test_counterexample_shows_fixed_values(capsys, case_path):
    text, data = run_both_formats(capsys, "prove", case_path, "--fix", "y=-10^7")
    assert "refuted, but the case expects holds\n  x = " in text
    assert f"Fixed\n{FIXED_TEXT.replace('7919', '-10^7')}" in text
    assert (data["free"], data["fixed"]) == (["x"], FIXED | {"y": "-10^7"})


def test_case_certificate_shows_the_whole_instance(capsys, case_path):
    certificate = case_path.with_suffix(".json")
    case_path.write_text(f"{case_path.read_text()}x = 1\ny = 7919\n")
    assert run_command(capsys, "verify", case_path, "--certificate", certificate)[0] == 0
    content = json.loads(certificate.read_text())
    del content["instance"]["n"]  # The data determines it.
    certificate.write_text(json.dumps(content))
    text, data = run_both_formats(capsys, "check", certificate)
    assert f"  n = 60\n  v = {LONG_VECTOR}\n" in text
    assert (data["free"], data["fixed"]) == ([], FIXED | {"x": "1", "z": "2"})


def test_proof_of_a_catalogue_entry_at_one_point_says_so(capsys, tmp_path):
    certificate = tmp_path / "proof.json"
    fixes = ["--fix", "p=1/2", "--fix", "q=1/3"]
    for words in (
        ["prove", "foster.lemma_a_7", *fixes, "--certificate", certificate],
        ["check", certificate],
    ):
        text, data = run_both_formats(capsys, *words)
        assert "Fixed\n  p = 1/2\n  q = 1/3\n" in text
        assert "For all" not in text
        assert "No variable is free, so this is one instance only." in data["notes"]
        assert data["notes"][-1] in text


def test_huge_value_is_truncated_with_a_marker_in_text_only(capsys, case_path):
    case_path.write_text(f"{STATEMENT}v = {list(range(5000))}\ny = 0\nz = 0\n")
    text, data = run_both_formats(capsys, "prove", case_path)
    assert "… (truncated; the JSON output has it all)" in text
    assert len(data["fixed"]["v"]) == 5000


def test_check_prints_the_meaning_of_a_format_1_certificate(capsys):
    stored = ROOT / "tests/verifier/stored"
    text, data = run_both_formats(capsys, "check", stored / "interval_closed_proof.json")
    assert "p ∈ {0, 1}" in text
    assert data["source"]["assume"] == {"probability": "p ∈ {0, 1}"}
    text, data = run_both_formats(capsys, "check", stored / "lean_remainder.json")
    assert [text.splitlines()[1].strip()] == data["migration_notes"]
    assert "rounds down" in text
