"""Run `exactcheck search` on labelled Lean statements, and print a Markdown table.

    python -m benchmarks.lean_statements DIRECTORY [--stage 1] [--only REGEX]

DIRECTORY has one file NAME.lean for each row of its `index.tsv`, whose columns include `name`, `label`
(`true` or `false`) and `stage`. Mathlib must be in LEAN_PATH. The exit status is 1 if a statement that is
labelled true is `refuted` or `candidate`.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median


def search_file(path: Path) -> tuple[str, float, str]:
    """Return the verdict, the wall time of the whole command, and what blocked a verdict."""
    start = time.monotonic()
    command = [sys.executable, "-m", "exactcheck", "search", str(path), "--json"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    result, seconds = json.loads(output.splitlines()[0]), time.monotonic() - start
    if "error" in result:
        return "error", seconds, "does not elaborate"
    return result["verdict"], seconds, ", ".join(result.get("unsupported", [])[:3])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--stage", help="only the rows of this stage")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the matching names")
    options = parser.parse_args()
    with (options.directory / "index.tsv").open(encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    counts, refutation_seconds = Counter[tuple[str, str]](), []
    print("| Statement | Label | Verdict | Seconds | Unsupported |\n|---|---|---|---:|---|")
    for row in rows:
        if options.stage in (None, row["stage"]) and re.search(options.only, row["name"]):
            verdict, seconds, blockers = search_file(options.directory / f"{row['name']}.lean")
            print(f"| {row['name']} | {row['label']} | {verdict} | {seconds:.1f} | {blockers} |", flush=True)
            counts[row["label"], verdict] += 1
            refutation_seconds += [seconds] * (verdict == "refuted")
    print()
    for (label, verdict), count in sorted(counts.items()):
        print(f"Labelled {label}, {verdict}: {count}")
    if refutation_seconds:
        print(f"Median refutation: {median(refutation_seconds):.1f} s")
    return int(bool(counts["true", "refuted"] + counts["true", "candidate"]))


if __name__ == "__main__":
    sys.exit(main())
