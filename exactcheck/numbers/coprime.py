"""Write integers as products of pairwise coprime ones, which needs gcds but no factoring."""

from typing import Final

from flint import fmpz

_MAX_FACTORED_BITS: Final = 40


class CoprimeBase:
    """Pairwise coprime integers above 1, refined until every integer seen is a product of their powers."""

    def __init__(self) -> None:
        self._members: dict[fmpz, None] = {}
        #: How often a member was replaced by its factors, which invalidates earlier factorisations.
        self.split_count = 0

    def factor(self, n: fmpz) -> list[tuple[fmpz, int]]:
        """Return members and exponents whose product is `n > 0`."""
        if n.bit_length() <= _MAX_FACTORED_BITS:
            primes = n.factor()
            for prime, _ in primes:
                self._insert_member(prime)
            return primes
        self._insert_member(n)
        return [(member, _divide_out(n, member)[1]) for member in self._members if n % member == 0]

    def _insert_member(self, n: fmpz) -> None:
        # Each split lowers the product of the members and the pending numbers, so the loop ends.
        pending = [n]
        while pending:
            n = pending.pop()
            if n == 1 or n in self._members:
                continue
            member = next((member for member in self._members if member.gcd(n) != 1), None)
            if member is None:
                while n.is_square():
                    n = n.isqrt()
                self._members[n] = None
            elif (common := member.gcd(n)) == member:
                pending.append(_divide_out(n, member)[0])
            else:
                del self._members[member]
                self.split_count += 1
                pending += [_divide_out(n, common)[0], _divide_out(member, common)[0], common]


def _divide_out(n: fmpz, divisor: fmpz) -> tuple[fmpz, int]:
    """Return `(m, k)` with `n = m * divisor**k` and k maximal."""
    count = 0
    while n % divisor == 0:
        step, size = divisor, 1
        while n % step == 0:
            n, count = n // step, count + size
            step, size = step * step, 2 * size
    return n, count
