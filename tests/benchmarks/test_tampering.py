from benchmarks import tampering
from exactcheck.kernel import array_rules
from exactcheck.verifier import replay


def list_seeds(group, count):
    """The seeds of `count` mutations of the first certificate of a group."""
    groups = tampering.list_subjects()
    start, stride = list(groups).index(group), len(groups) * len(groups[group])
    return range(start, start + count * stride, stride)


def test_no_mutation_is_accepted_wrongly(capsys):
    assert tampering.main(["--mutations", "18"]) == 0
    assert capsys.readouterr().out.count(" 0 failures") == 3


def test_a_checker_that_compares_nothing_is_detected(monkeypatch, capsys):
    monkeypatch.setattr(array_rules, "compute_advantage_signs", lambda *given: 0 * given[-1].astype("int8"))
    tampering.run_mutations(list_seeds("large models", 30))
    assert "proves a wrong answer" in capsys.readouterr().out


def test_a_proof_checker_that_accepts_everything_is_detected(monkeypatch, capsys):
    monkeypatch.setattr(replay, "check_proof", lambda *_: None)
    tampering.run_mutations(list_seeds("proofs", 12))
    assert "the proof of a false statement" in capsys.readouterr().out
