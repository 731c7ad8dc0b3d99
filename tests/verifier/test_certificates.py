import copy
import json
import random
import subprocess
import sys

import pytest

from exactcheck.errors import CertificateError
from exactcheck.formats.cases import list_case_files, load_case
from exactcheck.formats.certificates import write_certificate
from exactcheck.language.context import Context
from exactcheck.solvers import find_witness
from exactcheck.verifier.replay import check_certificate
from exactcheck.verifier.verification import build_certificate, verify_case
from tests.support.statements import CASES, ROOT, verify_tables
from tests.support.tampering import check_acceptance, mutate_data

SAMPLES = [
    *list_case_files(CASES / "pitfalls"),
    CASES / "gordon_fig4.toml",
    CASES / "agrawal_jia_lemma_5_6.toml",
]


def load_and_certify(file):
    return json.loads(json.dumps(build_certificate(verify_tables(load_case(file)))))


def get_rejection_message(certificate):
    with pytest.raises(CertificateError) as failure:
        check_certificate(certificate)
    return str(failure.value)


def test_altered_conclusions_are_rejected():
    valid = load_and_certify(CASES / "gordon_fig4.toml")
    assert "not holds" in get_rejection_message(valid | {"verdict": "holds"})
    assert "vacuous" in get_rejection_message(valid | {"drop": []})
    assert "growth[1]" in get_rejection_message(valid | {"values": valid["values"] | {"growth": ["0", "2"]}})
    assert "no quantity" in get_rejection_message(valid | {"values": {"invented": "1"}})
    assert "proof" in get_rejection_message(valid | {"proof": {}})


def test_catalogue_id_requires_the_catalogue_text():
    valid = load_and_certify(CASES / "agrawal_jia_lemma_5_6.toml")
    forged = copy.deepcopy(valid)
    forged["statement"]["claim"]["diameter_bound"] = "1 < 2"
    assert "not the catalogue's" in get_rejection_message(forged)
    del forged["statement"]["id"]
    assert check_certificate(forged).case.statement.id is None
    valid["statement"]["title"] = "Something else"
    assert check_certificate(valid).case.statement.source.metadata["title"] != "Something else"


@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: file.stem)
def test_every_witness_is_needed(file):
    valid = load_and_certify(file)
    assert valid["witnesses"]
    for index in range(len(valid["witnesses"])):
        others = valid["witnesses"][:index] + valid["witnesses"][index + 1 :]
        assert "missing" in get_rejection_message(valid | {"witnesses": others})
        emptied = valid["witnesses"][index] | {"witness": {}}
        assert "wrong" in get_rejection_message(valid | {"witnesses": [*others, emptied]})


@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: file.stem)
def test_a_mutated_certificate_is_rejected_or_still_true(file):
    valid, rng = load_and_certify(file), random.Random(file.stem)
    outcomes = [check_acceptance(mutate_data(valid, rng)) for _ in range(40)]
    assert outcomes.count(False) > 10


@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: file.stem)
def test_corrupted_witness_cannot_change_a_verdict_or_value(file):
    case, rng = load_case(file), random.Random(file.stem)
    expected = verify_tables(case)
    refused = 0
    for _ in range(15):
        result = verify_case(case, Context(lambda query: mutate_data(dict(find_witness(query)), rng)))
        assert result.verdict in (expected.verdict, "undecided")
        assert all(pin.status != "differs" for pin in result.pins.values())
        refused += result.agreement == "undecided"
    assert refused


def test_a_certificate_cannot_name_a_file():
    valid = load_and_certify(CASES / "pitfalls" / "decimal_rows.toml")
    assert "written out" in get_rejection_message(valid | {"instance": {"M": "model.drn"}})
    assert "written out" in get_rejection_message(valid | {"statement": {"extends": "other.toml"}})


def test_check_loads_no_solver(tmp_path):
    for file in SAMPLES:
        write_certificate(tmp_path / f"{file.stem}.json", load_and_certify(file))
    script = (
        "import sys; from exactcheck.cli import main; status = main(['check', *sys.argv[1:]]);"
        "print(status, *sorted({'exactcheck.solvers', 'scipy', 'highspy', 'z3', 'sympy'} & set(sys.modules)))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, *tmp_path.iterdir()],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.splitlines()[-1] == "0"
