"""Commands that read stored text hold only a few long articles at a time."""

import json
import tracemalloc
from dataclasses import replace

from benchmarks import stored_articles
from newslink.transforms.store.folder import OutputFolder
from tests.release.stored import newslink

COUNT, CHARACTERS = 40, 1_900_000


def test_relink_and_export_keep_within_their_memory(desk):
    with OutputFolder("out") as folder:
        for made in map(stored_articles.made_up, range(COUNT)):
            text = (made.document.text * 600)[:CHARACTERS]
            long = replace(made, document=replace(made.document, text=text))
            stored_articles.commit(folder, [long])
    # All are chosen and read, and none goes on to the models.
    spared = ["--reject-range", f"{stored_articles.SOURCE}:0-{COUNT}"]
    relink = ["relink", "out", "--stale", *desk.flags, *spared, "--memory-mb", 100, "--json"]
    assert json.loads(newslink(*relink).out)["status"] == "done"
    tracemalloc.start()
    try:
        desk.export("--memory-mb", 100)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100e6
    assert len(desk.exported("documents", "doc_id")) == COUNT
