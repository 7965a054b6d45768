"""Small cases that linkers often get wrong, through the shipped models and the default KB.

For each surface in a case's `links`, a mention over its last occurrence must have that Wikipedia
title: one of them for a list, and none for null. A surface in `refuse` must be no mention.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.public_data import default_folder
from newslink.models import Annotator, Mention
from newslink.models.formats.json_lines import read_json_lines


def faults(case: dict[str, Any], mentions: Sequence[Mention]) -> list[str]:
    text = case["text"]
    found = [f"{m.surface} is a mention" for m in mentions if m.surface in case.get("refuse", ())]
    for surface, answer in case.get("links", {}).items():
        start = text.rindex(surface)
        over = [m for m in mentions if m.start_char < start + len(surface) and start < m.end_char]
        titles = [m.wikipedia or m.entity_id for m in over if m.entity_id]
        wanted = answer if isinstance(answer, list) else [answer]
        if set(wanted).isdisjoint(titles or [None]):
            found.append(f"{surface} gave {[(m.surface, m.wikipedia) for m in over]}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = default_folder().with_name("hard-links.jsonl")
    parser.add_argument("cases", type=Path, nargs="?", default=default)
    parser.add_argument("--preset", default="fast")
    arguments = parser.parse_args()
    annotator = Annotator.load(preset=arguments.preset)
    cases = [case for _, case in read_json_lines(arguments.cases)]
    results = {case["id"]: faults(case, annotator.annotate(case["text"])) for case in cases}
    for name, found in results.items():
        if found:
            print(f"{name}: {'; '.join(found)}")
    print(f"{sum(not found for found in results.values())} of {len(results)} cases are right")


if __name__ == "__main__":
    main()
