"""The interface between solvers, which propose witnesses, and the kernel, which checks them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

#: Untrusted evidence. Fields hold integers, `fmpq`s, integer arrays, and lists or mappings of these.
#: Read from a certificate, every array is a list, and a field may be missing or hold any JSON value.
Witness = Mapping[str, Any]


class Query[Answer](ABC):
    """A quantity to be certified.

    Subclasses are frozen dataclasses whose fields are models, rationals, strings, booleans and tuples of
    these. The field values, in order, identify the query in a cache and in a certificate.
    """

    #: Names the witness format in certificates.
    kind: ClassVar[str]

    @abstractmethod
    def check_witness(self, witness: Witness) -> Answer:
        """Return the answer that `witness` proves, or raise `CertificateError`."""


Oracle = Callable[[Query[Any]], Witness]
