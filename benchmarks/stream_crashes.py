"""Kills `newslink stream` and its broker, and counts what was lost or doubled.

python -m benchmarks.stream_crashes [--messages 5000] [--kills 20]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.integration.kafka_broker import running_broker
from tests.integration.stream_crashes import crash_trial
from tests.tiny_models import build_tiny_models, command_flags


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, running_broker(Path(name) / "kafka") as broker:
        flags = command_flags(build_tiny_models(Path(name) / "models"))
        outcome = crash_trial(broker, Path(name), flags, **vars(options))
    print(outcome)
    is_whole = not outcome.lost and not outcome.doubled and outcome.same_mentions_as_run
    sys.exit(0 if is_whole and outcome.outlived_broker and outcome.kills == options.kills else 1)


if __name__ == "__main__":
    main()
