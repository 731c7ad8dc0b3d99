"""Every shipped case has its expected verdict, and its certificate replays to the same verdict."""

import json

import pytest

from exactcheck import catalogue
from exactcheck.formats.cases import list_case_files, load_case
from exactcheck.verifier.replay import check_certificate
from exactcheck.verifier.verification import build_certificate
from tests.support.statements import CASES, verify_tables

FILES = [*list_case_files(CASES), *list_case_files(CASES / "pitfalls")]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_verify_and_check_agree(file):
    verification = verify_tables(load_case(file))
    assert verification.agreement == "yes", (verification.verdict, verification.pins)
    certificate = json.loads(json.dumps(build_certificate(verification)))
    assert check_certificate(certificate).verdict == verification.verdict


@pytest.mark.parametrize("file", list_case_files(CASES / "conjectures"), ids=lambda file: file.stem)
def test_conjectures_type_check(file):
    assert load_case(file).statement.claims


def test_every_statement_has_a_case_that_satisfies_its_hypotheses():
    cases = map(load_case, FILES)
    covered = {case.statement.id for case in cases if case.expect in ("holds", "refuted") and not case.drop}
    assert set(catalogue.list_ids()) - covered == set()


@pytest.mark.parametrize("id", catalogue.list_ids())
def test_every_statement_has_metadata(id):
    assert catalogue.load_statement(id).source.metadata.keys() >= {"title", "role", "status", "citation"}
