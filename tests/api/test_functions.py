import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
import sympy

import exactcheck as ec
from exactcheck.api import stubs
from exactcheck.api.functions import list_builtin_functions

M = ec.MDP([[[1, 0], [0, 1]], [[0, 1]]], [[1, 0], [2]])


def test_importing_the_package_loads_nothing_else():
    script = "import sys, exactcheck; from exactcheck import errors; print(sorted(m for m in sys.modules if 'exactcheck' in m or 'flint' in m))"  # noqa: E501
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.strip() == "['exactcheck', 'exactcheck.errors']"


def test_every_function_of_the_vocabulary_is_exported_with_its_documentation():
    for name, overloads in list_builtin_functions().items():
        assert name in dir(ec) and callable(getattr(ec, name))
        assert name in ec.__all__ or overloads[0].declaration in getattr(ec, name).__doc__


def test_the_stub_is_current():
    assert stubs.PATH.read_text(encoding="utf-8") == stubs.generate_stub(), (
        "run python -m exactcheck.api.stubs"
    )


def test_overloads_keywords_and_variadic_arguments():
    assert ec.optimal_value(M, gamma=0.9) == ec.optimal_value(gamma="9/10", M=M) == [18, 20]
    assert ec.optimal_value(M, 0.9, state=1) == 20
    assert ec.policy_value(M, np.array([0, 0]), 0.5) == [2, 4]
    assert ec.policy_value(M, [[0.5, 0.5], [1]], 0.5) == [2, 4]
    assert ec.reach_probability(M, {1}, "min") == [0, 1]
    assert ec.max(1, 2.5) == ec.max(x / 2 for x in range(6)) == Fraction(5, 2)
    assert ec.under_policy(M, [1, 0]) == ec.MDP([[[0, 1]], [[0, 1]]], [[0], [2]])
    assert ec.matrix_game([[1, -1], [-1, 1]])["row"] == [0.5, 0.5]
    assert ec.implies(False, False) and not ec.all(np.array([True, False]))


@pytest.mark.parametrize(
    "convert", [list, np.array, sympy.Matrix, scipy.sparse.csr_array, scipy.sparse.csr_matrix]
)
def test_matrices_of_every_library(convert):
    assert ec.inverse(convert([[2, 1], [1, 1]])) == [[1, -1], [-1, 2]]
    assert ec.solve(convert([[2, 1], [1, 1]]), sympy.Matrix([3, 2])) == [1, 1]


def test_errors_name_their_cause():
    with pytest.raises(AttributeError, match="did you mean 'diameter'"):
        _ = ec.diamter
    with pytest.raises(ec.InputError, match=r"does not take \(mdp, discount=real\); it is optimal_value\(M"):
        ec.optimal_value(M, discount=0.5)
    with pytest.raises(ec.UndefinedError):
        ec.inverse([[1, 1], [1, 1]])
    with pytest.raises(ec.UndecidedError):
        ec.subsets(range(10), max_size=100)
