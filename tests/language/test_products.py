"""`@` refuses a product that would exhaust memory, before FLINT aborts the process."""

import subprocess
import sys

import pytest

from tests.support.statements import ROOT, evaluate_expression

SCRIPT = """
import resource
import exactcheck as ec

lets = {
    "_long": "2^(3*10^6)",
    "_longs": "[_long for i in range(3000)]",
    "_ones": "[1 for i in range(3000)]",
    "_one_long": "replace([1/1 for i in range(100)], 0, 1/_long)",
}
products = [
    "[_longs for i in range(100)] @ _ones",  # Shared entries, which FLINT would copy.
    "[[_longs] for i in range(100)] @ _ones",
    "_ones @ [_longs[:100] for i in _ones]",
    "[_long for i in range(10^5)] @ range(10^5)",
    "[[_long] for i in range(300)] @ [range(300)]",  # Small operands, and a huge result.
    "[_one_long for i in range(300)] @ _ones[:100]",  # The common denominator lengthens every entry.
    "[_ones[:100] for i in range(5000)] @ _one_long",
]
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
for product in products:
    result = ec.verify(ec.Statement(let=lets, claim={"c": f"{product} >= 0"}))
    print(result.data["details"]["claims"]["c"]["reasons"])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on memory")
def test_huge_product_is_undecided():
    result = subprocess.run([sys.executable, "-c", SCRIPT], cwd=ROOT, capture_output=True, text=True)
    assert ["bits of memory" in line for line in result.stdout.splitlines()] == [True] * 7, result.stderr


def test_one_long_entry_does_not_count_for_the_whole_matrix():
    lets = {
        "_long": "2^(10^6)",
        "_v": "range(300)",
        "_A": "replace([_v for i in _v], 0, replace(_v, 1, _long))",
    }
    first, *others = evaluate_expression("_A @ _v", let=lets)
    square_sum = sum(k * k for k in range(300))
    assert (first - 2**10**6, set(others)) == (square_sum - 1, {square_sum})
