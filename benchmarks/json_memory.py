"""Peak memory of `newslink run` on a large JSON array, and on JSON past the limits. Linux only.

python -m benchmarks.json_memory [--megabytes 2000]

The articles and the tiny models are those of `benchmarks.run_memory`. Each file past a limit is
as large as the array, and is read with the process's data capped.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.run_memory import (
    ALLOWED_GROWTH,
    ARTICLE_BYTES,
    REPORT_PEAK,
    padded_articles,
    peak_megabytes,
    write_json_lines,
)
from tests.tiny_models import build_tiny_models, command_flags

CAP_MEGABYTES = 2000
PAST_A_LIMIT = {"a value has more than": ('[{"text": "', "a"), "nested more than": ("[", "[")}


def write_array(path: Path, count: int) -> None:
    with path.open("w") as file:
        for number, article in enumerate(padded_articles(count)):
            file.write(("," if number else "[") + json.dumps(article))
        file.write("]")


def peak_of_refusal(path: Path, cause: str, flags: list[str]) -> float:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_MEGABYTES * 10**6,) * 2)

    arguments = ["run", path, "--output", path.with_name("refused"), *flags]
    command = [sys.executable, "-c", REPORT_PEAK, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    if done.returncode != 1 or cause not in done.stderr:
        sys.exit(f"it was not refused for that cause:\n{done.stderr}")
    return int(done.stderr.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2000)
    megabytes = parser.parse_args().megabytes
    count, peaks = megabytes * 10**6 // ARTICLE_BYTES, []
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "a.json")
        flags = command_flags(build_tiny_models(Path(name, "models")))
        for cause, (start, repeated) in PAST_A_LIMIT.items():
            with path.open("w") as file:
                file.writelines([start, *[repeated * 10**6] * megabytes])
            print(f"{cause}...: peak {peak_of_refusal(path, cause, flags):,.0f} MB", flush=True)
        for kind, write in (("lines", write_json_lines), ("array", write_array)):
            write(path, count)
            peaks.append(peak_megabytes(path, count, flags))
            print(
                f"{kind}, {path.stat().st_size / 1e6:,.0f} MB: peak {peaks[-1]:,.0f} MB", flush=True
            )
    sys.exit(0 if peaks[1] <= (1 + ALLOWED_GROWTH) * peaks[0] else 1)


if __name__ == "__main__":
    main()
