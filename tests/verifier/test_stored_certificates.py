"""Certificates of each release must open in every later one. Add to `stored/`, and never rewrite it."""

from pathlib import Path

import pytest

from exactcheck import catalogue
from exactcheck.errors import CertificateError
from exactcheck.formats.certificates import load_certificate
from exactcheck.formats.migration import migrate_source
from exactcheck.verifier.replay import check_certificate
from exactcheck.verifier.verification import build_certificate
from tests.support.statements import verify_tables

STORED = {path.stem: load_certificate(path) for path in sorted(Path(__file__).with_name("stored").iterdir())}


@pytest.mark.parametrize("name", STORED)
def test_stored_certificate_keeps_its_verdict_and_id(name):
    replay = check_certificate(STORED[name])
    assert replay.verdict == STORED[name]["verdict"]
    assert replay.case.statement.id == STORED[name]["statement"].get("id")


def test_stored_certificates_cover_every_verdict_and_witness_kind():
    verdicts = {certificate["verdict"] for certificate in STORED.values()}
    assert verdicts == {"holds", "refuted", "vacuous", "undefined", "undecided", "proved"}
    assert {entry["kind"] for certificate in STORED.values() for entry in certificate["witnesses"]} >= {
        "diameter", "discounted", "gain_equations", "layers", "linear_program", "occupancy",
        "optimal_gain", "reachability", "total_reward", "travel_time",
    }  # fmt: skip


def test_migration_rewrites_two_element_lists_as_sets():
    replay = check_certificate(STORED["interval_lists"])
    source = replay.case.statement.source
    assert source.constants["c"]["default"] == "1 if 2 in {1, 3} else 7"
    assert source.given["k"] == "nat where k in {0, 5}"
    assert source.define == {"is_end(x)": "x ∈ {0, 1}"}
    assert source.let == {"unit": "[0, 1]", "total": "sum(x for x in [1, 3])"}
    assert source.assume == {"outside": "p not in {0, 1}"}
    assert source.claim["nested"] == "k in {0, 5 if p in {0, 1} else 4} == [0, 4] or c == 7"
    assert source.claim["witnessed"]["proved_by"] == "not p in {0, inf}"
    assert replay.migration_notes == ("`p not in unit` tests the entries of a list, not an interval",)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("lean_quotient", "`//` rounds down"),
        ("lean_remainder", "`%` has the sign of the divisor"),
        ("shorthand_capture_proof", "table binds `_s` to the index of each state"),
    ],
)
def test_meaning_without_a_spelling_is_noted(name, note):
    (actual,) = check_certificate(STORED[name]).migration_notes
    assert note in actual


@pytest.mark.parametrize(
    "name",
    ["interval_closed_proof", "interval_open_proof", "interval_vacuous", "interval_lists", "lean_quotient",
     "lean_remainder", "shorthand_capture_proof"],
)  # fmt: skip
def test_format_1_reading_is_rejected_in_format_2(name):
    with pytest.raises(CertificateError):
        check_certificate(STORED[name] | {"format": 2})


def test_migration_rewrites_instance_expressions_but_not_string_options():
    given = {"x": "real", "label": "one_of('1/2 in [0, 1]')"}
    certificate = STORED["undefined_quotient"] | {
        "statement": {"given": given, "claim": {"is_seven": "x == 7"}},
        "instance": {"x": "1 if 1/2 in [0, 1] else 7", "label": "1/2 in [0, 1]"},
        "verdict": "holds",
    }
    instance = check_certificate(certificate).case.instance
    assert instance == {"x": "1 if 1/2 in {0, 1} else 7", "label": "1/2 in [0, 1]"}


def test_no_catalogue_entry_changes_its_meaning_between_formats():
    for id in catalogue.list_ids():
        source = catalogue.load_source(id)
        assert migrate_source(source).to_table() == source.to_table(), id


def test_new_certificate_has_format_2_and_keeps_the_interval():
    statement = {"given": {"p": "real"}, "claim": {"inside": "p in (0, 1)"}}
    certificate = build_certificate(verify_tables({"statement": statement, "instance": {"p": "1/2"}}))
    replay = check_certificate(certificate)
    assert (certificate["format"], replay.verdict, replay.migration_notes) == (2, "holds", ())
