import tarfile
from fractions import Fraction

import mdptoolbox.example
import numpy as np
import pytest
import sympy

import exactcheck as ec
from exactcheck import MDP

THIRD = Fraction(1, 3)


def test_equal_models_from_different_number_types():
    model = MDP([[[Fraction(1, 10), Fraction(9, 10)]], [[0, 1]]], [[2], [0]])
    for dtype in (np.float64, np.float32):
        assert MDP(np.array([[[0.1, 0.9]], [[0, 1]]], dtype), np.array([[2], [0]])) == model
    assert MDP([[{"0": "1/10", np.int64(1): sympy.Rational(9, 10)}], ({1: 1.0},)], [[2.0], ["0"]]) == model
    assert MDP(model.P, model.r) == model != MDP(model.P)
    assert model.successors(1, 0) == {1: 1}


@pytest.mark.parametrize(
    ("P", "r", "message"),
    [
        ([[[1 / 3] * 3]] * 3, None, r"P\[0\]\[0\] sums to .*from_floats"),
        (np.ones((2, 4, 4)) / 4, None, "from_mdptoolbox"),
        ([[1, 0], [0, 1]], None, r"P\[0\]\[0\] is 1, but it must be a list"),
        ([[[1]]], [3], r"r\[0\] is 3, but it must be a list"),
        ([[[1]]], [[float("nan")]], r"r\[0\]\[0\]: 'nan' is not a number"),
        ([[[1]]], [[sympy.sqrt(2)]], "rational"),
        ([[{1: 1}]], None, "leads to 1"),
    ],
)
def test_invalid_models_are_rejected(P, r, message):
    with pytest.raises(ec.InputError, match=message):
        MDP(P, r)


@pytest.mark.parametrize("name", ["m.toml", "m.drn", "m.drn.gz"])
@pytest.mark.parametrize("size", [3, 20])
def test_files_round_trip(tmp_path, name, size):
    model = MDP.from_mdptoolbox(*mdptoolbox.example.forest(size))
    model = MDP(model.P, model.r, {"old trees": [2], "init": [1]})
    (model.to_toml if name.endswith("toml") else model.to_drn)(tmp_path / name)
    restored = MDP.from_file(tmp_path / name)
    assert (restored, restored.labels) == (model, model.labels)


def test_a_compressed_drn_file_is_a_tar_archive_as_storm_expects(tmp_path):
    text = MDP([[[1]]], [[2]]).to_drn(tmp_path / "m.drn.gz")
    with tarfile.open(tmp_path / "m.drn.gz", "r:gz") as archive:
        assert [archive.extractfile(member).read().decode() for member in archive] == [text]


def test_graph_exports():
    model = MDP([[[THIRD, 2 * THIRD], [0, 1]], [[0, 1]]], [[1, 2], [0]], {'a"];b\\': [1]})
    graph = model.to_networkx()
    assert graph.number_of_edges() == 4 and graph.edges[0, 1, 0] == {"probability": 2 * THIRD, "reward": 1}
    dot = model.to_dot(policy=[1, 0])
    assert r's1 [label="1\na\"];b\\"];' in dot and 's0_a1 -> s1 [label="1", penwidth=3];' in dot
    assert 's0_a0 -> s1 [label="2/3"];' in dot


def test_shortest_paths_and_averagers():
    problem = ec.SSP([[[0.5]]], [[3]])
    assert ec.fixed_point(problem) == [6] and ec.solve(problem, 'R=? [F "goal"]').value == 6
    assert ec.fit(ec.Averager([4], [0.5], [[0.5]]), [2]) == [3]
