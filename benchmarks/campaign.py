"""Differential testing of exactcheck on seeded random models.

    python -m benchmarks.campaign --small 100000 --large 2000

Small models, with many zeros, ties, absorbing states and periodic classes, are compared with brute force in
`Fraction`, and larger ones with Storm's exact mode. `check` replays the certificates of all larger models and
of a third of the small ones. Model N has seed N, so `--first N --small 1 --large 0` reproduces a failure.
"""

import argparse
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

from benchmarks import against_brute_force, against_storm
from benchmarks.findings import Findings

_BATCH_SIZE = 50


def _run_batch(compare_model: Callable[[int, Findings], None], seeds: range) -> Findings:
    findings = Findings()
    for seed in seeds:
        findings.seed = seed
        try:
            compare_model(seed, findings)
        except Exception as error:
            findings.failures.append(f"model {seed}: {error!r}")
    return findings


def _run_campaign(title: str, compare_model: Callable[[int, Findings], None], seeds: range, jobs: int) -> int:
    started, compared, skipped, failure_count = time.perf_counter(), Counter[str](), Counter[str](), 0
    batches = [seeds[start : start + _BATCH_SIZE] for start in range(0, len(seeds), _BATCH_SIZE)]
    with ProcessPoolExecutor(jobs) as pool:
        for findings in pool.map(_run_batch, [compare_model] * len(batches), batches):
            compared += findings.compared
            skipped += findings.skipped
            failure_count += len(findings.failures)
            for failure in findings.failures:
                print(f"{title}: {failure[:600]}", flush=True)
    seconds = time.perf_counter() - started
    counts = f"{len(seeds):,} models, {compared.total():,} comparisons, {failure_count} failures"
    print(f"\n{title}: {counts}, {seconds:.0f} s")
    print("  compared:", ", ".join(f"{name} {count:,}" for name, count in sorted(compared.items())))
    for reason, count in sorted(skipped.items()):
        print(f"  {reason}: {count:,}")
    return failure_count


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--small", type=int, default=100_000, help="models to compare with brute force")
    parser.add_argument("--large", type=int, default=2000, help="models to compare with Storm")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first model of each kind")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes (default: one per core)")
    options = parser.parse_args(argv)
    parts = (("brute force", against_brute_force, options.small), ("Storm", against_storm, options.large))
    failure_count = sum(
        _run_campaign(title, module.compare_model, range(options.first, options.first + count), options.jobs)
        for title, module, count in parts
        if count
    )
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
