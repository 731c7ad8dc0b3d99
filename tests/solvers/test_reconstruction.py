from itertools import product

import numpy as np

from exactcheck.solvers.reconstruction import _join_digits


def test_distinct_digit_columns_give_distinct_integers():
    columns = list(product(range(5), repeat=5))
    _, groups, integers = _join_digits(np.array(columns).T, 16)
    expected = [sum(digit << 16 * index for index, digit in enumerate(reversed(x))) for x in columns]
    assert [integers[group] for group in groups] == expected
