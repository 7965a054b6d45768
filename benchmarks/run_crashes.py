"""Kills `newslink run` in every way that we know, and counts what was lost or doubled.

python -m benchmarks.run_crashes [--articles 5000] [--kills 20]
"""

import argparse
import functools
import itertools
import random
import sys
import tempfile
from pathlib import Path

from tests import crashes, outputs
from tests.tiny_models import build_tiny_models, command_flags


def compare(label: str, output: Path, calm: Path) -> bool:
    found, expected = outputs.positions(output), outputs.positions(calm)
    lost, doubled = (expected - found).total(), (found - expected).total()
    same = outputs.mentions(output) == outputs.mentions(calm)
    print(
        f"{label}: {found.total():,} records, {lost} lost, {doubled} doubled; "
        f"{outputs.mentions(output).total():,} mentions, {'the same' if same else 'DIFFERENT'}",
        flush=True,
    )
    return same and not lost and not doubled


def complete(arguments: list[object]) -> None:
    if status := crashes.finish(crashes.start(arguments), timeout=1800):
        sys.exit(f"newslink exited with status {status}")


def kill_workers(arguments: list[object], output: Path, kills: int, seed: int) -> int:
    """Kills workers while units are at work; then the driver, whose workers must follow it."""
    rng = random.Random(seed)
    process = crashes.start([*arguments, "--workers", 2])
    for done in range(kills + 1):
        goal = max(crashes.published(output), 1) + 3
        if not crashes.wait_for(lambda goal=goal: crashes.published(output) >= goal, process):
            return done
        crashes.wait_for(lambda: list(output.glob("_staging/*/*.running")), process)
        (process if done == kills else rng.choice(crashes.dask_workers(process))).kill()
    crashes.finish(process)
    return kills


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--worker-kills", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = command_flags(build_tiny_models(folder / "models"))
        for part in range(3):
            count = len(range(part, options.articles, 3))
            records = outputs.articles(count, seed=part, null_every=20)
            outputs.write_json_lines(folder / "in" / f"{part}.jsonl", records)

        def command(output: str, *more: object) -> list[object]:
            return ["run", folder / "in", "--output", folder / output, *flags, *more]

        complete(command("calm"))
        if outputs.positions(folder / "calm").total() != options.articles:
            sys.exit("the undisturbed run is incomplete")
        unit_rows = max(1, options.articles // (5 * options.kills))
        slowly = ("--unit-rows", unit_rows, "--commit-seconds", 0)

        kills = crashes.kill_at_random(
            command("killed", *slowly), folder / "killed", kills=options.kills, seed=options.seed
        )
        complete(command("killed"))
        passed = [compare(f"{kills} SIGKILLs", folder / "killed", folder / "calm")]

        kills = kill_workers(
            command("dask", *slowly), folder / "dask", options.worker_kills, options.seed
        )
        complete(command("dask"))
        label = f"{kills} Dask workers killed, then their driver"
        passed.append(compare(label, folder / "dask", folder / "calm"))

        # One commit a life, each dying a step later than the last, until one survives.
        for step in itertools.count():
            prepare = functools.partial(crashes.die_in_commit, step)
            process = crashes.start(command("steps", "--limit", unit_rows), prepare=prepare)
            if crashes.finish(process) != crashes.KILLED:
                break
            outputs.check_view(folder / "steps")
        complete(command("steps"))
        label = f"a SIGKILL at each of the {step} steps of a commit"
        passed.append(compare(label, folder / "steps", folder / "calm"))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
