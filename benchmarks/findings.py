"""The comparison counts and the failures of a differential test run."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from exactcheck.formats.certificates import Certificate
from exactcheck.verifier.replay import check_certificate


@dataclass
class Findings:
    #: The seed of the current model.
    seed: int = 0
    compared: Counter[str] = field(default_factory=Counter)
    #: Comparisons that could not be made, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def compare_values(self, quantity: str, actual: Any, expected: Any) -> None:
        self.compared[quantity] += 1
        if actual != expected:
            self.failures.append(f"model {self.seed}, {quantity}: got {actual}, expected {expected}")

    def replay_certificate(self, certificate: Certificate) -> None:
        """`check` must accept the certificate, values included, after a round trip through JSON."""
        replay = check_certificate(json.loads(json.dumps(certificate)))
        self.compare_values("check", replay.verdict, certificate["verdict"])
