import pytest

from benchmarks import against_brute_force, against_storm, campaign, compare
from benchmarks.families import generate_grid
from benchmarks.findings import Findings
from benchmarks.jobs import write_drn
from exactcheck.formats.drn import read_drn
from tests.support import brute_force


def test_small_models_agree_with_brute_force():
    findings = Findings()
    for findings.seed in range(20):
        against_brute_force.compare_model(findings.seed, findings)
    assert findings.failures == [] and findings.compared["diameter"] == 18


def test_the_campaign_command_reports_its_counts(capsys):
    assert campaign.main(["--small", "2", "--large", "0", "--jobs", "1"]) == 0
    assert "brute force: 2 models" in capsys.readouterr().out


def test_the_campaign_detects_a_difference(monkeypatch):
    monkeypatch.setattr(brute_force, "compute_diameter", lambda *_: -1)
    findings = Findings()
    against_brute_force.compare_model(0, findings)
    assert "diameter: got" in findings.failures[0]


def test_larger_models_agree_with_storm():
    pytest.importorskip("stormpy")
    findings = Findings()
    for seed in range(3):
        against_storm.compare_model(seed, findings)
    assert findings.failures == [] and findings.compared["check"] >= 3 * 18


def test_the_benchmark_fails_on_a_wrong_reference(tmp_path, capsys):
    assert read_drn(
        write_drn(tmp_path / "tiny.drn", generate_grid(4, 0), {"target": [3]})
    ).initial_states == (0,)
    rows = [f"tiny.drn\t4\treach_max\ttarget\t-\t{reference}\n" for reference in ("1", "1/2")]
    (tmp_path / "index.tsv").write_text(
        "file\tstates\tquantity\ttarget\treward_model\treference\n" + "".join(rows)
    )
    assert (
        compare.main(["--drn", str(tmp_path), "--only", "tiny", "--peer-seconds", "0", "--repeats", "1"]) == 1
    )
    right, wrong = capsys.readouterr().out.splitlines()[-2:]
    assert right.endswith("| published |") and wrong.endswith("| DIFFERENT |")
