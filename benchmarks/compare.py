"""Time exactcheck and its peers on the same models, confirm that they agree, and print Markdown tables.

    python -m benchmarks.compare [--drn DIRECTORY] [--only 'dense 100']

The exit status is 1 if any two answers differ or exactcheck gives none.
"""

import argparse
import compileall
import csv
import gzip
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from benchmarks import processes
from benchmarks.jobs import prepare_job
from benchmarks.processes import Measurement, ProcessFailedError
from benchmarks.storm_worker import METHODS

#: Family, states, quantity. No peer is run on those of `WITHOUT_PEER`.
COMPARED = (
    ("dense", 100, "hitting time"),
    ("dense", 100, "discounted value"),
    ("dense", 30, "diameter"),
    ("dense", 30, "gain"),
    ("dense", 100, "occupancy LP"),
    ("dense", 100, "occupancy LP by simplex"),
    ("garnet", 500, "hitting time"),
    ("garnet", 500, "discounted value"),
    ("garnet", 50, "diameter"),
    ("garnet", 20, "gain"),
    ("garnet", 500, "occupancy LP"),
    ("garnet", 500, "occupancy LP by simplex"),
    ("grid", 900, "hitting time"),
    ("grid", 400, "discounted value"),
    ("grid", 100, "diameter"),
    ("grid", 16, "gain"),
    ("riverswim", 1000, "hitting time"),
    ("riverswim", 1000, "discounted value"),
    ("riverswim", 100, "diameter"),
    ("riverswim", 30, "gain"),
)
SCALING = (("layered", 100_000, "total reward"), ("layered", 1_000_000, "total reward"))
WITHOUT_PEER = (("garnet", 3000, "hitting time"), ("dense", 300, "diameter"), *SCALING)
#: A file with at least this many states counts towards the geometric means.
LARGE_STATE_COUNT = 1000


@dataclass(frozen=True)
class Row:
    title: str
    own: Measurement | None
    peer: Measurement | None
    #: Why the peer has no answer, or the published value that the answers must equal.
    peer_status: str = "not run"
    published: str | None = None

    @property
    def is_wrong(self) -> bool:
        others = (self.peer and self.peer.value, self.published)
        return self.own is None or any(other not in (None, self.own.value) for other in others)

    def format_markdown(self) -> str:
        own, peer = self.own, self.peer
        if own is None:
            return _format_row(self.title, "NO ANSWER", *[""] * 8)
        checked = ["peer"] * (peer is not None) + ["published"] * (self.published is not None)
        agreement = "DIFFERENT" if self.is_wrong else ", ".join(checked) or "-"
        return _format_row(
            self.title,
            _format_figure(own.solve),
            _format_figure(peer.solve) if peer else self.peer_status,
            _format_figure(peer.solve / own.solve) if peer else "-",
            _format_figure(own.process),
            _format_figure(peer.process) if peer else "-",
            _format_figure(peer.process / own.process) if peer else "-",
            f"{own.megabytes:.0f}",
            peer.method if peer else "-",
            agreement,
        )


def _format_figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def _format_row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _print_heading() -> None:
    solve, process = ("Solve, s", "Peer", "Ratio"), ("Process, s", "Peer", "Ratio")
    print("\n" + _format_row("Model", *solve, *process, "MB", "Peer's best", "Equal to"))
    print(_format_row("---", *["---:"] * 7, "---", "---"), flush=True)


def _measure_exactcheck(path: Path, query: str, options: argparse.Namespace) -> Measurement | None:
    try:
        return processes.measure_exactcheck(path, query, options.own_seconds, options.repeats)
    except ProcessFailedError as error:
        print(f"exactcheck failed: {error}", file=sys.stderr)
        return None


def _measure_storm(
    path: Path, queries: Sequence[str], options: argparse.Namespace
) -> tuple[Measurement | None, str]:
    if not options.peer_seconds:
        return None, "not run"
    try:
        peer = processes.measure_storm(path, queries, options.peer_seconds, options.repeats, options.methods)
    except ProcessFailedError as error:
        print(f"Storm failed: {error}", file=sys.stderr)
        return None, "failed"
    return peer, f"over {options.peer_seconds:g}"


def _measure_family(
    entry: tuple[str, int, str], title: str, options: argparse.Namespace, directory: Path
) -> Row:
    # A child inherits its parent's peak memory, so this process must never hold a large model.
    with ProcessPoolExecutor(1) as pool:
        job = pool.submit(prepare_job, *entry, options.seed, directory).result()
    own = _measure_exactcheck(job.path, job.query, options)
    if entry in WITHOUT_PEER or not options.peer_seconds:
        return Row(title, own, None)
    if job.objective is None:
        return Row(title, own, *_measure_storm(job.peer_path, job.peer_queries, options))
    if options.soplex is None:
        return Row(title, own, None, "no SoPlex")
    peer = processes.measure_soplex(options.soplex, job.peer_path, job.objective, options.peer_seconds)
    return Row(title, own, peer, f"over {options.peer_seconds:g}")


def compare_families(options: argparse.Namespace, directory: Path) -> list[Row]:
    rows: dict[tuple[str, int, str], Row] = {}
    for entry in (*COMPARED, *WITHOUT_PEER):
        title = "{} {}, {}".format(*entry)
        if re.search(options.only, title):
            if not rows:
                _print_heading()
            rows[entry] = _measure_family(entry, title, options, directory)
            print(rows[entry].format_markdown(), flush=True)
    smaller, larger = (rows[entry].own if entry in rows else None for entry in SCALING)
    if smaller and larger:
        print(
            f"\nTen times the states take {larger.solve / smaller.solve:.1f} times as long to solve, "
            f"and {larger.process / smaller.process:.1f} times as long from file to answer."
        )
    return list(rows.values())


def _list_files(options: argparse.Namespace) -> Iterator[tuple[Path, str, str | None, bool]]:
    """Yield each file with its query, its published value, and whether it has `LARGE_STATE_COUNT` states."""
    index = options.drn / "index.tsv"
    if not index.exists():
        for path in sorted([*options.drn.glob("*.drn"), *options.drn.glob("*.drn.gz")]):
            yield path, options.query, None, True
        return
    for entry in csv.DictReader(index.read_text().splitlines(), delimiter="\t"):
        kind, direction = entry["quantity"].split("_")
        operator = "P" if kind == "reach" else f'R{{"{entry["reward_model"]}"}}'
        query = f'{operator}{direction}=? [F "{entry["target"]}"]'
        yield (
            options.drn / entry["file"],
            query,
            entry["reference"],
            int(entry["states"]) >= LARGE_STATE_COUNT,
        )


def compare_files(options: argparse.Namespace, directory: Path) -> list[Row]:
    rows, large = [], []
    for source, query, published, is_large in _list_files(options):
        title = source.name.partition(".drn")[0]
        if not re.search(options.only, title):
            continue
        # Both programs get the decompressed file.
        path = directory / "model.drn"
        content = source.read_bytes()
        path.write_bytes(gzip.decompress(content) if source.suffix == ".gz" else content)
        row = Row(
            title,
            _measure_exactcheck(path, query, options),
            *_measure_storm(path, [query], options),
            published,
        )
        if not rows:
            _print_heading()
        print(row.format_markdown(), flush=True)
        rows.append(row)
        if is_large and row.own and row.peer:
            large.append((row.peer.solve / row.own.solve, row.peer.process / row.own.process))
    if large:
        solve, process = zip(*large, strict=True)
        print(
            f"\nOver the {len(large)} large files, the geometric mean of the ratios is "
            f"{geometric_mean(solve):.2f} for solving (lowest {min(solve):.2f}) and "
            f"{geometric_mean(process):.2f} for the whole process (lowest {min(process):.2f})."
        )
    return rows


def _parse_options(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add(
        "--drn",
        type=Path,
        metavar="DIRECTORY",
        help="also these DRN files, as listed in its index.tsv if any",
    )
    add("--query", default='Pmax=? [F "target"]', help="the query for a directory without an index.tsv")
    add("--only", default="", metavar="REGEX", help="only the rows whose title matches")
    add("--seed", type=int, default=0)
    add("--repeats", type=int, default=3, help="take the best of this many runs (default 3)")
    add(
        "--peer-seconds",
        type=float,
        default=40,
        help="timeout for one run of a peer; 0 runs none (default 40)",
    )
    add("--own-seconds", type=float, default=120, help="timeout for one run of exactcheck (default 120)")
    add("--methods", nargs="+", choices=METHODS, default=list(METHODS), help="Storm's methods (default all)")
    add("--soplex", default=shutil.which("soplex"), metavar="PROGRAM", help="default: soplex on the PATH")
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    options = _parse_options(argv)
    storm = f", stormpy {version('stormpy')}" if options.peer_seconds else ""
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}{storm}")
    # Installing a package compiles it, and the peer is installed.
    compileall.compile_dir(processes.ROOT / "exactcheck", quiet=1)
    with tempfile.TemporaryDirectory() as directory:
        rows = compare_families(options, Path(directory))
        if options.drn is not None:
            rows += compare_files(options, Path(directory))
    return int(any(row.is_wrong for row in rows))


if __name__ == "__main__":
    sys.exit(main())
