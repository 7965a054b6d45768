"""The accuracy of the shipped models, from raw text through `newslink run`."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.labelled_news import LABELS, SPLITS, write_gold
from benchmarks.public_data import add_data_option
from newslink.models.core.options import ModelOptions
from newslink.models.kb import build_kb
from newslink.pipeline.cli.evaluation import describe_scores, evaluate_gold


class GoldSet(NamedTuple):
    gold: str
    kb: str | None = None
    """A research KB, in which links are scored InKB. Without one they are scored by title."""
    flags: tuple[str, ...] = ()
    partial: bool | None = None


# By name: the entity file, and the gold files that are counted.
RESEARCH_KBS = {
    "aida": ("kb/aida", ["linking/aida-train"]),
    "wiki": ("kb/wiki", ["linking/events-train", "linking/wiki-train"]),
}
SETS = {
    "en-news": GoldSet("en-news"),
    "en-worldwide": GoldSet("en-worldwide"),
    "aida": GoldSet("linking/aida"),
    "events": GoldSet("linking/events"),
    "gum": GoldSet("linking/gum", partial=True),
    "zh-news": GoldSet("zh-news"),
    "zh-linking": GoldSet("zh-linking"),
    "aida-research": GoldSet("linking/aida", kb="aida"),
    "events-research": GoldSet("linking/events", kb="wiki"),
    "conll": GoldSet("ner/conll2003"),
    "worldwide": GoldSet("ner/worldwide"),
    "boson": GoldSet("ner/boson"),
    "peoples-daily": GoldSet("ner/peoples-daily", flags=("--ner-model", "zh=peoples-daily")),
    "msra": GoldSet("ner/msra", flags=("--ner-model", "zh=msra")),
}


def gold_file(name: str, split: str, data: Path, scratch: Path) -> Path:
    if name in SPLITS:
        write_gold(name, split if split in SPLITS[name] else "dev", data, scratch / f"{name}.jsonl")
        return scratch / f"{name}.jsonl"
    if name == "zh-linking":
        return LABELS / ("zh-linking.jsonl" if split == "test" else "zh-linking-dev.jsonl")
    # GUM's dev file holds its test set too.
    return data / f"{name}-{'dev' if name == 'linking/gum' else split}.jsonl.gz"


def research_kb(name: str, data: Path, folder: Path) -> str:
    entities, counts = RESEARCH_KBS[name]
    if not (folder / name).exists():
        counted = [data / f"{one}.jsonl.gz" for one in counts]
        build_kb([data / f"{entities}.jsonl.gz"], folder / name, counts=counted)
    return str(folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to `run`.", allow_abbrev=False
    )
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    add_data_option(parser)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--kb", help="score this KB by title, in place of the default one")
    parser.add_argument("--kbs", type=Path, default=Path("out/kb"), help="for the research KBs")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each set")
    arguments, passed_on = parser.parse_known_args()
    data = arguments.data
    for name in arguments.sets:
        chosen = SETS[name]
        with tempfile.TemporaryDirectory() as scratch:
            gold = gold_file(chosen.gold, arguments.split, data, Path(scratch))
            if not gold.exists():
                print(f"== {name}: there is no {gold}", file=sys.stderr)
                continue
            kb = research_kb(chosen.kb, data, arguments.kbs) if chosen.kb else arguments.kb
            output = Path(scratch, "output")
            command = ["run", gold, "--output", output, "--json", *(["--kb", kb] if kb else [])]
            subprocess.run(
                [sys.executable, "-m", "newslink.pipeline", *command, *chosen.flags, *passed_on],
                check=True,
                stdout=subprocess.DEVNULL,
            )
            scores = evaluate_gold(
                gold,
                ModelOptions(kb=kb),
                job_output=output,
                partial=chosen.partial,
                by_title=not chosen.kb,
                redirects=None if chosen.kb else data / "kb/wiki-redirects.jsonl.gz",
            )
        if arguments.json:
            print(json.dumps({"set": name, "gold": gold.name} | scores), flush=True)
        else:
            print(f"== {name} ({gold.name})", *describe_scores(scores), sep="\n", flush=True)


if __name__ == "__main__":
    main()
