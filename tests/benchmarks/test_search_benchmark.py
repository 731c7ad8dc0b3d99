import pytest

from benchmarks import search, search_peers
from exactcheck import catalogue
from tests.support.searches import make_case


def test_the_lists_name_what_exists():
    needed = search.load_needed_hypotheses()
    assert sum(map(len, needed.values())) == 131
    assert all(set(names) <= catalogue.load_source(id).assume.keys() for id, names in needed.items())
    assert all(case.statement.claims for case in search.load_own_cases())


@pytest.mark.parametrize("peer", [search_peers.refute_with_z3, search_peers.refute_with_hypothesis])
def test_a_peer_refutes_what_is_easy_and_false(peer):
    given = {"x": "vector(2) in [0, 1]"}
    assert peer(make_case(given, "x[0] < x[1]"), 600, 0)
    assert not peer(make_case(given, "x[0] <= 1"), 0.1, 0)


def test_the_table_of_needed_hypotheses(capsys):
    assert search.main(["needed", "--only", "gordon.layers", "--workers", "0", "--seconds", "600"]) == 0
    assert "Shown 1 of 1." in capsys.readouterr().out
