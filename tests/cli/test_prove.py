"""The `prove` command."""

import json

import pytest

from tests.support.statements import CASES, run_command


def test_proof_is_written_and_replayed(capsys, tmp_path):
    out = tmp_path / "proof.json"
    status, text, _ = run_command(capsys, "prove", "foster.hard_family", "--fix", "A=3", "--certificate", out)
    assert (status, text.splitlines()[0]) == (0, "foster.hard_family: proved")
    assert "Delta: real in (0, 1/2)" in text
    assert "A = 3" in text
    status, text, _ = run_command(capsys, "check", out, "--json")
    assert (status, json.loads(text)["verdict"], json.loads(text)["statement"]) == (
        0,
        "proved",
        "foster.hard_family",
    )


def test_counterexample_is_written_as_a_case(capsys, tmp_path):
    out = tmp_path / "case.toml"
    words = ("prove", "kalai_vempala.exp_bound", "--drop", "eps_small", "--out", out, "--json")
    status, text, _ = run_command(capsys, *words)
    assert (status, json.loads(text)["verdict"]) == (1, "refuted")
    assert json.loads(text)["instance"].keys() == {"eps", "A"}
    assert run_command(capsys, "verify", out)[0] == 0


def test_expected_refutation_exits_with_0(capsys):
    assert run_command(capsys, "prove", CASES / "conjectures/three_ratios_sum_one.toml")[0] == 0


def test_undecided_case_shows_its_region_and_gets_no_certificate(capsys, tmp_path):
    file, out = tmp_path / "game.toml", tmp_path / "proof.json"
    file.write_text(
        '[statement]\ngiven.p = "real in [0, 1]"\nclaim.small = "game_value([[p, 0], [0, 1]]) <= 1"'
    )
    status, text, _ = run_command(capsys, "prove", file, "--certificate", out)
    assert (status, out.exists()) == (3, False)
    assert "First unresolved region\n  0 <= p <= 1" in text


def test_differing_pin_sets_the_exit_status(capsys, tmp_path):
    file = tmp_path / "pinned.toml"
    file.write_text('statement = "foster.lemma_a_7_half"\n[instance]\nDelta = "1/4"\n[values]\nbound = 1')
    status, text, _ = run_command(capsys, "prove", file)
    assert status == 1
    assert "pins that differ: bound" in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["foster.hard_family"], "A, of type nat in [1, inf), cannot be left free"),
        (["foster.hard_family", "--fix", "A"], "NAME=VALUE"),
        (["foster.hard_family", "--fix", "B=2"], "no variable 'B'"),
        (["foster.lemma_a_7", "--drop", "nothing"], "no hypothesis 'nothing'"),
    ],
)
def test_bad_input_names_the_fix(capsys, words, message):
    status, _, error = run_command(capsys, "prove", *words)
    assert status == 2
    assert message in error
