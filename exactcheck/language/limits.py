"""Fixed limits on one operation, checked before it starts.

The step budget counts list entries and not digits. It cannot interrupt a FLINT call either, and FLINT aborts
the process when an allocation fails.
"""

from exactcheck.errors import UndecidedError

#: 1 GiB.
MAX_STORAGE_BITS = 2**33
#: In operations on machine words. This many take a few minutes.
MAX_WORK = 2**35
#: The work of one operation on short rationals in a Python loop, and of one on irrational numbers.
RATIONAL_WORK = 2**7
IRRATIONAL_WORK = 2**12


def count_words(bit_count: int) -> int:
    return 1 + bit_count // 64


def check_storage_limit(bit_count: int, description: str) -> None:
    if bit_count > MAX_STORAGE_BITS:
        size = f"2^{bit_count.bit_length() - 1}"
        raise UndecidedError(f"{description} would take over {size} bits of memory; the limit is 2^33")


def check_work_limit(operation_count: int, description: str) -> None:
    if operation_count > MAX_WORK:
        size = f"2^{operation_count.bit_length() - 1}"
        raise UndecidedError(f"{description} would take over {size} word operations; the limit is 2^35")
