"""Measures how fast `kb build` reads dumps, on many renamed copies of small real ones.

python -m benchmarks.dump_rate WIKIDATA.json.bz2 ENWIKI.xml.bz2 [--megabytes 300]
"""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from benchmarks.large_kb import run_command


def _wikidata_copies(sample: bytes, copies: int) -> Iterator[bytes]:
    lines = [
        line.rstrip(b",") for line in sample.splitlines() if line.startswith(b'{"type":"item"')
    ]
    items = b"\n".join(lines) + b"\n"
    for copy in range(copies):
        renamed = items.replace(b'"id":"Q', b'"id":"Q%d' % (1000 + copy))
        yield renamed.replace(b'"title":"', b'"title":"C%d ' % copy)


def _wikipedia_copies(sample: bytes, copies: int) -> Iterator[bytes]:
    start, end = sample.index(b"<page>"), sample.rindex(b"</mediawiki>")
    yield sample[:start]
    for copy in range(copies):
        titles = rb'<title>|<redirect title="|\[\[(?![A-Za-z]+:)'
        yield re.sub(titles, rb"\g<0>C%d " % copy, sample[start:end])
    yield sample[end:]


def measure(sample_path: Path, megabytes: int, folder: Path) -> dict[str, object]:
    started = time.process_time()
    with pa.input_stream(str(sample_path)) as stream:
        sample = stream.read()
    unpacking = time.process_time() - started
    copy = _wikipedia_copies if sample.startswith(b"<") else _wikidata_copies
    runs = []
    for copies in (1, max(2, megabytes * 10**6 // len(sample))):
        dump = folder / "dump.gz"
        with pa.output_stream(str(dump)) as file:
            size = sum(file.write(piece) for piece in copy(sample, copies))
        runs.append((size, run_command("kb", "build", dump, "--output", folder / "kb")))
    (small_size, small), (size, large) = runs
    # The difference leaves out start-up.
    rate = (size - small_size) / (large["cpu_seconds"] - small["cpu_seconds"])
    return {
        "sample": sample_path.name,
        "uncompressed_mb": round(size / 1e6),
        "mb_a_cpu_second_from_gzip": round(rate / 1e6, 1),
        "sample_decompression_mb_a_cpu_second": round(len(sample) / unpacking / 1e6, 1),
        "peak_mb": large["peak_mb"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="+", type=Path)
    parser.add_argument("--megabytes", type=int, default=300)
    arguments = parser.parse_args()
    for sample in arguments.samples:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps(measure(sample, arguments.megabytes, Path(folder)), indent=2))


if __name__ == "__main__":
    main()
