"""Made format-2.tar.xz. It is a record of commit ada60d0: do not make it anew.

To see how it came about, run this file from the root of a checkout of that commit, with the path
of the archive. The folders use the KB and the models of stored.tar.xz.
"""

import json
import shutil
import sys
import tarfile
from unittest import mock

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from newslink.models.core import files
from newslink.transforms import AnnotateEntities, ReadArticles, WriteTables
from tests.release import stored
from tests.release.stored import MADE_IN, model_flags, newslink

ROOT = MADE_IN / "format-2"
URL = "https://example.org/broken"


def line(doc_id, words, **more):
    return json.dumps({"id": doc_id, "lang": "en", "title": words, "text": words, **more}) + "\n"


def write_input():
    news = ROOT / "news"
    news.mkdir(parents=True)
    (news / "day1.jsonl").write_text(
        line("a1", "Merkel met Toyota in Paris")
        + line("gone", "Zebediah in Paris")
        + line("fr", "Ysolde à Paris", lang="fr")
        + json.dumps({"id": "none", "title": "Xanthe", "text": None})
        + f'\n{{"url": "{URL}", "text": "Wystan in Paris"\n'
        + line("b", "Toyota in Beijing")
    )
    (news / "day2.jsonl").write_text(line("a1", "Merkel met Toyota in Beijing"))
    (news / "day3.csv").write_text('id,text\n"x,y",Vashti,one cell too many\nc,Paris and Hilton\n')
    (ROOT / "gone.txt").write_text("gone\n")


def run(name, *flags):
    command = ["run", ROOT / "news", "--output", ROOT / name, "--max-reject-rate", 1]
    return newslink(*command, *model_flags(MADE_IN), *flags)


def erase_and_keep_a_wreck():
    """The copy is what a kill leaves when the new files are there and the old have not gone."""
    remove = files.remove

    def copy_and_remove(path):
        if path.suffix == ".parquet" and not (ROOT / "killed-erase").exists():
            shutil.copytree(ROOT / "finished", ROOT / "killed-erase")
        remove(path)

    with mock.patch.object(files, "remove", copy_and_remove):
        newslink("erase", ROOT / "finished", "--ids", ROOT / "gone.txt")


def write_tables(name):
    from newslink.pipeline.cli.model_flags import _model_options

    recognizer, linker, _ = (str(MADE_IN / each) for each in stored.MODELS["adapters"])
    options = _model_options(
        kb=str(MADE_IN / "kb"),
        device="cpu",
        precision="fp32",
        ner_model=[f"en={recognizer}", f"zh={recognizer}"],
        link_model=[linker],
        min_link_score=0.3,
    )
    with beam.Pipeline(FnApiRunner(), PipelineOptions([])) as pipeline:
        results = pipeline | ReadArticles(ROOT / "news") | AnnotateEntities(options)
        _ = results | WriteTables(ROOT / name)


def main():
    with tarfile.open(stored.ARCHIVE) as archive:
        archive.extractall(MADE_IN, filter="data")
    write_input()
    run("finished")
    newslink("relink", ROOT / "finished", "--stale", *model_flags(MADE_IN, "full"))
    erase_and_keep_a_wreck()
    run("half", "--limit", 4)
    run("redone")
    run("redone", "--redo", "day1.jsonl")
    write_tables("written")
    write_tables("doubled")
    run("doubled")
    for kind in ("parquet", "rdf"):
        flags = ["--format", kind, "--output", ROOT / "exports" / kind, "--kb", MADE_IN / "kb"]
        newslink("export", ROOT / "redone", *flags)
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        archive.add(ROOT, ROOT.name)


if __name__ == "__main__":
    main()
